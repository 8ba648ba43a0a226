interactions:
- request:
    body: '{"model":"smollm2","messages":[{"role":"system","content":"You judge code."},{"role":"user","content":"Is
      this function right? Answer in JSON, with verdict and reason.\ndef add(a, b):
      return a - b"}],"max_tokens":5,"response_format":{"type":"json_schema","json_schema":{"schema":{"properties":{"verdict":{"enum":["right","wrong"],"title":"Verdict","type":"string"},"reason":{"maxLength":80,"title":"Reason","type":"string"}},"required":["verdict","reason"],"title":"Opinion","type":"object","additionalProperties":false},"name":"Opinion","strict":true}}}'
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:18135/v1/chat/completions
  response:
    body:
      string: '{"choices":[{"finish_reason":"length","index":0,"message":{"role":"assistant","content":"{\n    \"verd"}}],"created":1798200846,"model":"smollm2","system_fingerprint":"b0-unknown","object":"chat.completion","usage":{"completion_tokens":5,"prompt_tokens":44,"total_tokens":49,"prompt_tokens_details":{"cached_tokens":43}},"id":"chatcmpl-p7gpfhJajIoIPRESNdfXshzp4DnieaqU","timings":{"cache_n":43,"prompt_n":1,"prompt_ms":257.404,"prompt_per_token_ms":257.404,"prompt_per_second":3.884943512921322,"predicted_n":5,"predicted_ms":185.672,"predicted_per_token_ms":46.418,"predicted_per_second":21.543366797363092}}'
    headers:
      Content-Type:
      - application/json; charset=utf-8
    status:
      code: 200
      message: OK
version: 1
