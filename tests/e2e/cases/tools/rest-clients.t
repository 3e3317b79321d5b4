fixture: current-site-rest

What Slurm-web, the Prometheus exporters, FirecREST and the node dashboard rely on.

  $ admin add account lab,bio; enrol lab wefta; enrol bio wefta; . "$SCRATCH/fixture/rest.sh"; serve_socket
  $ keys() { python3 -c 'import json, sys; print(*sorted(set(json.load(sys.stdin)) - {"meta", "errors", "warnings"}))'; }

A client that was generated from Slurm's schema refuses an answer that lacks a key, even one that reports an error.

  $ for path in jobs job/1 nodes node/none licenses; do rest /slurm/v0.0.44/$path | keys; done; squeue --json | keys; scontrol --json show node | keys
  jobs last_backfill last_update
  jobs last_backfill last_update
  last_update nodes
  last_update nodes
  last_update licenses
  jobs last_backfill last_update
  last_update nodes
  $ body='{"script": "#!/bin/sh\ntrue", "job": {"current_working_directory": "/", "environment": ["A=1"], "hold": true}}'
  $ for version in 41 42; do
  >   post /slurm/v0.0.$version/job/submit "$body" | tee answer | keys; j=$(pick job_id < answer)
  >   post /slurm/v0.0.$version/job/$j '{"comment": "new"}' | keys; echo "[$(rest /slurm/v0.0.$version/job/$j -X DELETE | keys)]"
  > done
  job_id job_submit_user_msg result step_id
  job_id job_submit_user_msg results step_id
  []
  job_id job_submit_user_msg step_id
  results
  [status]
  $ rest /slurm/v0.0.42/job/$j -X DELETE | each status 'job_id["number"], error["code"]' | mask j
  <j> 2021

It also refuses a key that the schema lacks.

  $ rest /slurm/v0.0.44/diag | pick '[key for key in statistics if "commit" in key or "budget" in key], statistics["schedule_exit"]["end_job_queue"] > 0'
  [] True
  $ rest /slurmdb/v0.0.44/ping | pick 'sorted(pings[0])'; rest /slurm/v0.0.42/job/$j -X DELETE | pick 'sorted(warnings[0])'
  ['hostname', 'latency', 'primary', 'responding']
  ['description', 'source']

v0.0.40 has a job's resources, and an association's id, in forms of its own.

  $ r=$(sleeper_as wefta -w n1 -n2 -A bio); wait_state $r RUNNING
  $ rest /slurm/v0.0.40/job/$r | each '[jobs[0]["job_resources"]]' 'nodes, allocated_cores, allocated_hosts, allocated_nodes[0]["sockets"]'
  n1 2 1 {'0': {'cores': {'0': 'allocated', '1': 'allocated'}}}
  $ rest '/slurmdb/v0.0.40/associations?user=wefta' | each associations 'id["account"], id["user"]'
  bio wefta
  lab wefta

A state that a job passes through means now, unless a time is given.

  $ d=$(as_user wefta sbatch --parsable -W -w n1 -o /dev/null --wrap true)
  $ rest '/slurmdb/v0.0.44/jobs?node=n1&state=running' | each jobs job_id | mask r
  <r>
  $ rest '/slurmdb/v0.0.44/jobs?node=n1&start_time=0' | each jobs job_id | mask r d
  <r>
  <d>
  $ rest '/slurm/v0.0.44/jobs?account=bio' | each jobs job_id | mask r
  <r>

The record that was asked for comes first, before its array's tasks.

  $ a=$(sleeper_as wefta -a 1-3%1); wait_for '[ -n "$(squeue -h -t R -j $a)" ]'
  $ for api in slurm slurmdb; do rest /$api/v0.0.44/job/$a | pick 'len(jobs), jobs[0]["job_id"]'; done | mask a
  2 <a>
  2 <a>

Flags may be in either letter case, and an unknown one is refused.

  $ scontrol update PartitionName=long Hidden=YES
  $ for flags in '' all ALL,DETAIL; do rest "/slurm/v0.0.44/partitions?flags=$flags" | pick 'len(partitions)'; done | xargs
  3 4 4
  $ rest '/slurm/v0.0.44/partitions?flags=every' | pick 'errors[0]["description"]'
  the flag 'EVERY' is not among ALL, DETAIL, MIXED, LOCAL, SIBLING, FEDERATION, FUTURE

A suspension counts while it lasts.

  $ scontrol suspend $r; wait_for '[ $(rest /slurmdb/v0.0.44/job/$r | pick "jobs[0][\"time\"][\"suspended\"]") -gt 0 ]'; [ $(sacct -nPX -j $r -o Suspended) != 00:00:00 ]
