fixture: site-garrawarla

The dashboard listens on loopback, and a browser draws it. A job's name stays text.

  $ name='<script>document.title="taken"</script><img src=x onerror="document.title=1">'
  $ cpu=$(sleeper_as wefta -w mwa024 -t 60 --ntasks-per-node=38); gpu=$(sleeper_as weftb -J "$name" -w mwa024 -t 60 -p gpuq --gres=gpu:1 --mem=30G)
  $ weft lease add mwa078 weftb --comment '<b>mine</b>' > /dev/null
  $ weft web --port 0 > address & web=$!; wait_for 'grep http address'; url=$(cat address); echo $url | sed 's/:[0-9]*\/$//'
  $ draw() { chromium --headless --no-sandbox --disable-gpu --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --user-data-dir="$SCRATCH/browser" --virtual-time-budget=2500 --dump-dom "$1" 2> /dev/null; }
  $ draw $url > page; grep -o '<title>Weft[^<]*\|<script[^>]*>\|<img\|<b>mine\|&lt;b&gt;mine\|class="block [a-z]*\|<dd class="sooner">[^<]*\|[0-9,]* cpu-hours' page | sort | uniq -c
  $ grep -c '<td>&lt;script&gt;document' page

It changes nothing, and says what is wrong with a request.

  $ get() { python3 -c 'import http.client, sys; c = http.client.HTTPConnection(sys.argv[1][7:-1]); c.request(*sys.argv[2:]); r = c.getresponse(); print(r.status, r.read().decode().strip())' $url "$@"; }
  $ get GET /health; get GET '/api/why?job=999'; get GET '/api/queue?offset=x'; get DELETE /api/cluster; weft web --port $(echo $url | grep -o '[0-9]*/$' | tr -d /) 2>&1 | sed 's/port [0-9]*/port N/'
  $ get GET /metrics | grep -E '^weft_(nodes|cpus|jobs|partition_gpus)'

Though root started it, it sees no more than anybody.

  $ echo PrivateData=jobs,usage,accounts,reservations >> "$SLURM_CONF"; scontrol -Q reconfigure; wait_for '! get GET /api/cluster | grep -E "wefta|weftb"'
  $ get GET /api/queue; get GET "/api/why?job=$gpu"; get GET /metrics | grep -c '^weft_jobs'

The health check fails while the controller is away.

  $ kill -9 $(cat "$WEFT_DIR/pids/weftctld"); wait_for 'get GET /health | grep ^503'; weft up > /dev/null 2>&1; wait_for 'get GET /health | grep ^200'; kill $web

A replay is drawn the same way.

  $ printf 'JobID|User|Submit|Elapsed|Timelimit|NCPUS\n1|</script><img>|100|10:00|20|4\n2|ann|110|01:00|5|4\n' > trace
  $ weft sim --trace trace --procs 4 --policy fcfs --policy predictive --report report.html > /dev/null
  $ draw "file://$PWD/report.html" | grep -o '<h2>[a-z]*: the busiest stretch\|<img\|<td>&lt;/script&gt;\|<polyline' | sort | uniq -c
