"""Calls through the real litellm, against servers that stream, can't, or break off."""

import json
from dataclasses import replace
from unittest.mock import Mock

import pytest

from reviewer.models.protocol import ModelError
from tests.fakes.model import Broken, Error, Tools
from tests.fakes.model_streams import BREAKS
from tests.fakes.providers import FORMATS, NOTHING, REQUEST, Asking
from tests.fakes.reviewing import bug
from tests.fakes.server import Response, wait_until

every_format = pytest.mark.parametrize("name", FORMATS)


@pytest.mark.parametrize("name", [*FORMATS, "azure:ours", "openrouter:ours"])
def test_a_plain_reply_to_a_streaming_request_is_asked_for_and_paid_once(review, model, name):
    model.on("Candidates", Tools(("read_file", {"path": "shop/views.py"})), {"findings": [bug()]})
    model.streams = False
    run = review(model=name, specialists="correctness")
    assert (run.status, len(run.findings)) == ("complete", 1)
    assert all(call.body["stream"] for call in model.requests)
    assert run.usage.calls == len(model.requests) == 4
    assert run.usage.input_tokens == sum(call.input.total for call in model.requests)


@every_format
def test_a_stream_costs_what_the_same_reply_costs_whole(model, name):
    model.thinking = 500
    costs = []
    for model.streams in (True, False):
        model.clear()
        costs.append(Asking(model, name).ask().usage)
    assert costs[0] == costs[1] and costs[0].cost and costs[0].output_tokens > 500


@pytest.mark.parametrize("name", [name for name in FORMATS if "responses" not in name])
def test_a_chat_stream_is_assembled_only_once(model, name, monkeypatch):
    from reviewer.models.library import litellm

    assemble = Mock(wraps=litellm.stream_chunk_builder)
    monkeypatch.setattr(litellm, "stream_chunk_builder", assemble)
    assert Asking(model, name).ask().usage.cost
    assert assemble.call_count == 1


@every_format
@pytest.mark.parametrize("streams", [True, False])
def test_the_first_token_is_announced_once_and_a_failure_is_not(model, name, streams):
    model.streams = streams
    model.on(None, Error(500), NOTHING)
    provider, begun = Asking(model, name).caller.model, []
    request = replace(REQUEST, on_first_token=lambda: begun.append(True))
    assert provider.start(request, 100).exception() and not begun
    assert provider.start(request, 100).result().calls and begun == [True]


@every_format
def test_a_server_that_refuses_to_stream_is_asked_to_only_once(model, name):
    refusal = Error(400, "Unsupported value: 'stream' does not support true with this model.")
    model.on(None, refusal, when=lambda call: call.body.get("stream"))
    asking = Asking(model, name)
    assert [asking.ask().finish for _ in range(2)] == ["done", "done"]
    assert [bool(call.body.get("stream")) for call in model.requests] == [True, False, False]


def test_a_bedrock_policy_that_allows_no_streaming_still_works(model, monkeypatch):
    def answer(request):
        if request.path.endswith("-stream"):
            return Response(403, {"message": "Not authorized to InvokeModelWithResponseStream."})
        message = {"role": "assistant", "content": [{"text": "Hi"}]}
        usage = {"inputTokens": 100, "outputTokens": 5, "totalTokens": 105}
        reply = {"output": {"message": message}, "stopReason": "end_turn", "usage": usage}
        return Response(200, reply)

    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setattr(model, "handle", answer)
    assert Asking(model, "bedrock:us.anthropic.claude-sonnet-5-5").ask().text == "Hi"


def test_a_server_that_reports_no_usage_still_streams_and_its_tokens_are_estimated(model):
    refusal = Error(422, "stream_options: Extra inputs are not permitted")
    model.on(None, refusal, when=lambda call: "stream_options" in call.body)
    usage = Asking(model, FORMATS[0]).ask().usage
    assert model.requests[-1].body["stream"] and usage.cost
    assert usage.input_tokens == pytest.approx(model.requests[-1].input.total, rel=0.3)


@every_format
@pytest.mark.parametrize("how", BREAKS)
def test_a_broken_stream_is_never_an_answer_and_its_cost_is_counted(model, name, how):
    """All of the empty answer arrives. Only the event that ends it is missing."""
    Asking(model, name).ask()  # a process's first call is slow, and must not be the one timed
    model.clear()
    model.on(None, Broken(NOTHING, how), {"findings": [bug()]})
    asking = Asking(model, name, call_timeout=1.5 if how == "stall" else 60)
    whole = asking.ask()
    assert "The first page is skipped" in whole.calls[0].arguments
    spent = asking.step.usage
    assert (spent.calls, spent.unanswered) == (2, 0) and spent.cost > whole.usage.cost
    assert spent.input_tokens == pytest.approx(2 * whole.usage.input_tokens, rel=0.2)


@every_format
def test_a_stream_that_breaks_after_its_first_event_is_counted_too(model, name):
    model.on(None, Broken(NOTHING, "drop", share=0.2), NOTHING)
    asking = Asking(model, name)
    whole = asking.ask()
    assert asking.step.usage.input_tokens > 1.8 * whole.usage.input_tokens


@every_format
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_stream_that_always_ends_early_is_a_failure(model, name, share):
    model.on(None, Broken(NOTHING, "end", share))
    with pytest.raises(ModelError, match=r"broke off its reply|no whole reply"):
        Asking(model, name).ask()


def test_ollamas_stream_is_whole_only_with_its_last_line(model, monkeypatch):
    call = {"function": {"name": "Candidates", "arguments": NOTHING}}
    lines = [
        {"model": "q", "message": {"content": "", "tool_calls": [call]}, "done": False},
        {"model": "q", "message": {"content": ""}, "done": True, "done_reason": "stop"},
    ]
    replies = [lines[:1], lines]

    def answer(request):
        if request.path != "/api/chat":
            return Response(404, {})
        return Response(200, "\n".join(map(json.dumps, replies.pop(0))).encode())

    monkeypatch.setattr(model, "handle", answer)
    assert Asking(model, "ollama:q").ask().calls and not replies


@every_format
def test_cancelling_a_call_closes_its_stream(model, name):
    model.on(None, Broken(NOTHING, "stall"))
    asking, begun = Asking(model, name), []
    request = replace(REQUEST, on_first_token=lambda: begun.append(True))
    future = asking.caller.model.start(request, 100)
    wait_until(lambda: begun)
    future.cancel()
    wait_until(lambda: not model.connections, timeout=10)
