fixture: tiny

  $ figures() { sdiag --json | python3 -c 'import json, sys; all = json.load(sys.stdin)["statistics"]; print(*(all[key] for key in sys.argv[1:]))' "$@"; }
  $ weft web --port 0 > address & web=$!; wait_for 'grep http address'
  $ metrics() { python3 -c 'import sys, urllib.request; print(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[1]).read().decode())' $(cat address)metrics; }

A job that starts ahead of a waiting one counts as backfilled. Each task of an array counts as a job.

  $ first=$(sleeper_as wefta -N3 --exclusive -t 60); wait_state $first RUNNING; wide=$(sleeper_as wefta -N4 --exclusive); figures jobs_started bf_backfilled_jobs bf_table_size
  1 0 1
  $ as_user weftb sbatch -Q -W -t 5 -a 1-3 --wrap true; figures jobs_{submitted,started,completed,pending,running} bf_{,last_}backfilled_jobs agent_count
  5 4 3 1 1 3 3 1

Passes, commits and calls are timed.

  $ for value in $(figures schedule_cycle_{max,sum,total,depth} bf_cycle_{max,counter}) $(sdiag | awk "/(Last|Max|Total) commit/ {print \$NF}"); do (( value > 0 )) || echo zero; done
  $ sdiag -t | grep -P '^\tSubmit '
  \s*Submit +\( +1\) count:3 +ave_time:[1-9]\d* +total_time:[1-9]\d* (re)

PrivateData hides other users' calls and jobs, but no total.

  $ echo PrivateData=jobs,nodes,partitions >> "$SLURM_CONF"; scontrol -Q reconfigure; scontrol update NodeName=n4 State=DRAIN Reason=test
  $ as_user weftb sdiag | sed -n '/by user/,$p' | awk 'NR > 1 {print $1}'
  weftb
  $ wait_for 'metrics | grep "drained\"} 1"'; metrics > page; grep -c '^weft_jobs\|weft[ab]' page; grep -E '^weft_(cluster_(jobs|nodes|cpus)|[a-z]+_jobs_total|controller_leads)' page
  0
  weft_cluster_jobs{state="COMPLETING"} 0
  weft_cluster_jobs{state="PENDING"} 1
  weft_cluster_jobs{state="RUNNING"} 1
  weft_cluster_jobs{state="SUSPENDED"} 0
  weft_cluster_nodes{state="down"} 0
  weft_cluster_nodes{state="drained"} 1
  weft_cluster_nodes{state="not_responding"} 0
  weft_cluster_nodes{state="powered_down"} 0
  weft_cluster_nodes{state="up"} 3
  weft_cluster_cpus{state="allocated"} 12
  weft_cluster_cpus{state="unallocated"} 4
  weft_submitted_jobs_total 5
  weft_started_jobs_total 4
  weft_backfilled_jobs_total 3
  weft_ended_jobs_total{state="COMPLETED"} 3
  weft_controller_leads{controller="*"} 1 (glob)
  $ awk '/^weft_(calls_total.method="Submit"|commit_seconds_total|scheduler_pass_seconds_total|database_bytes)/ && $2 > 0 {print $1}' page
  weft_scheduler_pass_seconds_total
  weft_calls_total{method="Submit"}
  weft_commit_seconds_total
  weft_database_bytes

Prometheus's own parser reads the page.

  $ /usr/bin/python3 -c 'import sys; from prometheus_client.parser import text_string_to_metric_families as parse; print(*sorted({each.type for each in parse(sys.stdin.read())}))' < page; kill $web
  counter gauge

sacctmgr shows the same calls.

  $ sacctmgr show stats total_time | awk '/by message type/ {on = 1} /by user/ {on = 0} on && sub(/.*total_time:/, "")' | sort -cnr; sacctmgr show stats | grep -c '^.Submit '
  1
  $ sacctmgr show stats fastest; as_user wefta sacctmgr clear stats
  sacctmgr: error: Unknown option: 'fastest' is not ave_time or total_time
  sacctmgr: error: Access/permission denied* (glob)
  [1]

A reset keeps the count since the controller's start, and the present state.

  $ sdiag --reset; figures jobs_{submitted,pending} bf_{,last_}backfilled_jobs
  Reset scheduling statistics
  0 1 3 0
  $ sbatch -Q -H --wrap true; sacctmgr clear stats; sacctmgr show stats | grep -c '^.Submit '
  0
  [1]
