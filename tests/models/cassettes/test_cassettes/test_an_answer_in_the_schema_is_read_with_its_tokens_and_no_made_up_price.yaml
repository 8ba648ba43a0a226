interactions:
- request:
    body: '{"model":"smollm2","messages":[{"role":"system","content":"You judge code."},{"role":"user","content":"Is
      this function right? Answer in JSON, with verdict and reason.\ndef add(a, b):
      return a - b"}],"max_tokens":200,"response_format":{"type":"json_schema","json_schema":{"schema":{"properties":{"verdict":{"enum":["right","wrong"],"title":"Verdict","type":"string"},"reason":{"maxLength":80,"title":"Reason","type":"string"}},"required":["verdict","reason"],"title":"Opinion","type":"object","additionalProperties":false},"name":"Opinion","strict":true}}}'
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:18135/v1/chat/completions
  response:
    body:
      string: '{"choices":[{"finish_reason":"stop","index":0,"message":{"role":"assistant","content":"{\n  \"verdict\":
        \"right\",\n  \"reason\": \"the function does not return a value\"\n}"}}],"created":1798199609,"model":"/root/.cache/code-review-agent/model/smollm2-135m-q8.gguf","system_fingerprint":"b0-unknown","object":"chat.completion","usage":{"completion_tokens":30,"prompt_tokens":44,"total_tokens":74,"prompt_tokens_details":{"cached_tokens":4}},"id":"chatcmpl-FtI5lZpzudLocB054xDQD6WSUiwSIlHX","timings":{"cache_n":4,"prompt_n":40,"prompt_ms":310.766,"prompt_per_token_ms":7.769150000000001,"prompt_per_second":128.71420940514727,"predicted_n":30,"predicted_ms":552.72,"predicted_per_token_ms":19.059310344827587,"predicted_per_second":52.46779562888985}}'
    headers:
      Content-Type:
      - application/json; charset=utf-8
    status:
      code: 200
      message: OK
version: 1
