fixture: tiny

  $ weft web --port 0 > address & web=$!; wait_for 'grep http address'; url=$(cat address)
  $ client() { python3 "$REPOSITORY/tests/tools/http_client.py" $url "$@"; }
  $ health() { { printf '%s\r\n' 'GET /health HTTP/1.1' "$@" ''; } | client send; }
  $ client trickle > trickled & trickler=$!

Every kind of range gets the whole page, and nothing beyond it.

  $ for range in 0-1023 1-1 5- -4096 0-0,2-900 9-1 - 0-99999999999999999999999 "0-$(printf '%07000d' 1)" "$(printf '0-9,%.0s' {1..1900})0-9"; do
  >   health "range: bytes=$range"
  > done | uniq -c
       10 200 b'ok\n'

No other header changes the answer.

  $ health 'Accept-Encoding: br, gzip'; health 'Expect: 100-continue'; health 'Content-Length: 99999999999'; health 'Connection: keep-alive' '' 'GET /health HTTP/1.1'
  200 b'ok\n'
  200 b'ok\n'
  200 b'ok\n'
  200 b'ok\n'
  $ printf 'HEAD /health HTTP/1.0\r\n\r\n' | client send
  200 b''

A request that is malformed or too long is refused.

  $ printf 'nonsense\r\n\r\n' | client send; printf 'GET /health HTTP/1.1\n\n' | client send; printf 'GET /%09000d HTTP/1.1\r\n\r\n' 1 | client send
  400 b''
  400 b''
  414 b''
  $ health "Cookie: $(printf '%030000d' 1)"; health "Cookie: $(printf '%070000d' 1)"; health $(printf 'X-%d:y ' {1..9000})
  200 b'ok\n'
  431 b''
  431 b''

A body, a line or a list of headers without an end is cut off, and is not kept in memory.

  $ peak() { awk '/VmHWM/ {print $2}' /proc/$web/status; }; before=$(peak)
  $ printf 'POST /health HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n' | client endless '10\r\n0123456789abcdef\r\n'
  cut off
  $ printf 'PUT / HTTP/1.1\r\n\r\n' | client endless 0123456789; printf 'GET /' | client endless 0123456789; printf 'GET / HTTP/1.1\r\n' | client endless 'A: b\r\n'
  cut off
  cut off
  cut off
  $ growth=$(($(peak) - before)); ((growth < 30000)) || echo "it grew by $growth KiB"

A client that sends its request a byte at a time is dropped, and hundreds of idle ones keep nobody out.

  $ wait $trickler; cat trickled
  closed
  $ printf 'GET /health HTTP/1.1\r\n\r\n' | client crowd
  200 b'ok\n'
