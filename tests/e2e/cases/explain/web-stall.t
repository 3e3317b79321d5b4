fixture: tiny

While the controller is stalled, every page that needs it answers 503, however many ask at once. The others are served.

  $ weft web --port 0 > address & wait_for 'grep http address'; url=$(cat address)
  $ get() { curl -s --noproxy '*' -m 20 "${@:2}" "$url$1"; }; code() { get "$1" -o /dev/null -w '%{http_code}\n'; }
  $ j=$(sleeper -H); code metrics; code api/queue
  200
  200
  $ pid=$(cat "$WEFT_DIR/pids/weftctld"); trap 'kill -CONT $pid; finish &> /dev/null' EXIT; kill -STOP $pid
  $ get health; wait_output 'code api/queue' 503
  the controller has not answered for 3 seconds
  $ ( for _ in {1..8}; do for page in health metrics api/cluster api/queue "api/why?job=$j"; do code $page & done; done; wait ) | uniq -c; code weft.css
       40 503
  200

When it goes on they show the present, even to a client that asks only for the queue.

  $ kill -CONT $pid; wait_output 'code health' 200; sleeper -H -J later > /dev/null
  $ PATIENCE=12 wait_for 'get api/queue | grep later'; get metrics | grep ^weft_jobs
  weft_jobs{partition="main",state="PENDING",reason="JobHeldUser"} 2
