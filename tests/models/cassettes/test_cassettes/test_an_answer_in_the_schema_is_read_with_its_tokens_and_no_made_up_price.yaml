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
      string: '{"choices":[{"finish_reason":"stop","index":0,"message":{"role":"assistant","content":"{\n    \"verdict\":
        \"wrong\",\n    \"reason\": \"Incorrect addition operation\"\n}"}}],"created":1798200846,"model":"smollm2","system_fingerprint":"b0-unknown","object":"chat.completion","usage":{"completion_tokens":27,"prompt_tokens":44,"total_tokens":71,"prompt_tokens_details":{"cached_tokens":0}},"id":"chatcmpl-zo03IMz4HwcoshE5fOrjBMeqZ415lStU","timings":{"cache_n":0,"prompt_n":44,"prompt_ms":391.182,"prompt_per_token_ms":8.890500000000001,"prompt_per_second":112.47961307013102,"predicted_n":27,"predicted_ms":704.379,"predicted_per_token_ms":27.0915,"predicted_per_second":36.911946551501394}}'
    headers:
      Content-Type:
      - application/json; charset=utf-8
    status:
      code: 200
      message: OK
version: 1
