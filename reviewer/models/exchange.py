"""One request and its reply, however the reply arrives: as a stream, whole, or in part."""

import json
import re
from collections.abc import Callable
from typing import Any

from reviewer.models.failures import NAME_THE_FORMAT
from reviewer.models.library import litellm
from reviewer.models.messages import Json
from reviewer.models.names import RESPONSES_PROVIDERS, Endpoint
from reviewer.models.protocol import ModelError
from reviewer.models.tap import Tap

CHARACTERS_A_TOKEN = 4
# A stream's refusal is a field that litellm drops. Inside an answer these quotes are escaped.
_REFUSAL = re.compile(rb'"refusal":\s*"[^"]')
_OLLAMA_DONE = re.compile(rb'"done":\s*true')
_FIELD_OF_FORMAT = {
    "OpenAI chat": b'"choices"',
    "Responses": b'"output"',
    "Anthropic": b'"stop_reason"',  # last, as some chat servers send it too
}


class Exchange:
    def __init__(self, endpoint: Endpoint, arguments: Json, *, responses: bool) -> None:
        self.tap = Tap()
        self._endpoint = endpoint
        self._arguments = arguments
        self._responses = responses
        self._stream: Any = None

    async def reply(self, on_first_token: Callable[[], object]) -> Any:
        """litellm's whole response. Raises if any of it is missing."""
        async with self.tap:
            try:
                if self._arguments["stream"]:
                    return await self._read_stream(on_first_token)
                response = await litellm.acompletion(**self._arguments)
            except Exception:
                self._check_format()
                plain = self.tap.plain_reply()
                if not plain or plain.get("done") is False:  # one line of Ollama's stream
                    raise
                # The server ignored `stream`. Its reply is paid for, so litellm reads it again.
                self.tap.replaying = True
                unstreamed = {**self._arguments, "stream": False, "stream_options": None}
                response = await litellm.acompletion(**unstreamed)
        on_first_token()
        return response

    def so_far(self) -> Any:
        """What has come of a stream, or None. Tokens that no event has counted are estimated."""
        if not self._stream:
            return None
        response = getattr(self._stream.logging_obj, "_deferred_stream_complete_args", [None])[0]
        response = response or self._stream.partial_response()
        if not response and b"response.created" in self.tap.body:  # begun, and so billed
            response = litellm.ModelResponse(usage=litellm.Usage())
        if response and not any(map(_input_tokens, self._stream.chunks)):
            sent = json.dumps([self._arguments["messages"], self._arguments.get("tools")])
            response.usage.prompt_tokens = len(sent) // CHARACTERS_A_TOKEN
            response._hidden_params.pop("response_cost", None)
        if response and not response.usage.completion_tokens:
            said = "".join(choice.message.model_dump_json() for choice in response.choices)
            response.usage.completion_tokens = len(said) // CHARACTERS_A_TOKEN
            response._hidden_params.pop("response_cost", None)
        return response

    async def _read_stream(self, on_first_token: Callable[[], object]) -> Any:
        stream = self._stream = await litellm.acompletion(**self._arguments)
        # With this set, litellm keeps the reply that it assembles for its loggers, and doesn't run
        # them. `so_far` takes that reply, which saves assembling and pricing it twice.
        if not self._responses:  # where it would keep a coroutine that nothing awaits
            stream.logging_obj._on_deferred_stream_complete = True
        stream.sent_stream_usage = True  # else it assembles it once more, for a last event
        begun = False
        async with stream:
            async for _ in stream:
                if not begun and not self.tap.plain_reply():
                    begun = True
                    on_first_token()
        if not self._has_ended():
            message = f"{self._endpoint.name} sent no whole reply. {NAME_THE_FORMAT}"
            if self.tap.status is None:  # another transport carried it, perhaps as plain JSON
                raise ModelError("refused", message, said="stream")
            raise ModelError("transient", message)
        response = self.so_far()
        if _REFUSAL.search(self.tap.body):
            response.choices[0].finish_reason = "content_filter"
        return response

    def _has_ended(self) -> bool:
        """litellm makes up an ending for an empty stream, and for Ollama's at any tool call."""
        if self._endpoint.provider == "ollama_chat" and self.tap.status:
            return bool(_OLLAMA_DONE.search(self.tap.body))
        return bool(self._stream.received_finish_reason or self._stream.intermittent_finish_reason)

    def _check_format(self) -> None:
        if self._endpoint.provider == "anthropic":
            ours = "Anthropic"
        elif self._endpoint.provider in RESPONSES_PROVIDERS:
            ours = "Responses" if self._responses else "OpenAI chat"
        else:
            return
        fitting = [name for name, field in _FIELD_OF_FORMAT.items() if field in self.tap.body]
        if self.tap.status == 200 and fitting and fitting[0] != ours:
            raise ModelError(
                "permanent",
                f"{self._endpoint.name} was asked in the {ours} format, and answered in the "
                f"{fitting[0]} format. {NAME_THE_FORMAT}",
            )


def _input_tokens(chunk: Any) -> int:
    return getattr(getattr(chunk, "usage", None), "prompt_tokens", 0)
