fixture: tiny

--json has Slurm's names, and honours the filters.

  $ pick() { python3 -c 'import json, sys; d = json.load(sys.stdin); assert d["errors"] == []; [print(*(eval("r" + k, {"r": r}) for k in sys.argv[2:])) for r in d[sys.argv[1]]]' "$@"; }
  $ done=$(sbatch --parsable -J $'"caf\xe9"' --wrap 'srun true; exit 2'); wait_gone; job=$(sleeper -c2 -t5); array=$(sleeper -H -a 1-9%2); wait_state $job RUNNING
  $ squeue --json | pick jobs '["job_id"]' '["job_state"]' '["state_reason"]' '["array_task_string"]' '["cpus"]' '["time_limit"]' '["nodes"]' '["memory_per_cpu"]'
  70003 PENDING JobHeldUser 1-9%2 1 60  500
  70002 RUNNING None  2 5 n1 500
  $ squeue --json -u wefta | pick jobs '["job_id"]'; squeue --json -s | pick steps '["step"]'
  {'job_id': 70002, 'id': 'batch', 'name': 'batch'}
  $ sinfo --json -p short | pick nodes '["name"]' '["state"]' '["alloc_cpus"]' '["partitions"]'
  n1 mixed 2 ['main', 'short']
  n2 idle 0 ['main', 'short']
  $ sacct --json -j $done | pick jobs '["name"].encode()' '["state"]' '["exit_code"]' '["time"]["limit"]' '["tres"]["allocated"][0]' '["steps"][1]["step"]'
  b'"caf\xef\xbf\xbd"' {'current': 'FAILED', 'reason': 'NonZeroExitCode'} {'status': 'ERROR', 'return_code': 2} 60 {'type': 'cpu', 'name': None, 'count': 1} {'job_id': 70001, 'id': 0, 'name': 'true'}
  $ sacct --json -j $done | pick jobs '["association"]["user"]' '["kill_request_user"]' '["derived_exit_code"]["status"]' '["steps"][1]["nodes"]["list"]'
  root None SUCCESS ['n1']
  $ squeue --json -j $job | pick jobs '["job_resources"]'; sinfo --json -n n1 | pick nodes '["tres"]' '["tres_used"]'
  {'nodes': 'n1', 'allocated_cpus': 2, 'allocated_hosts': 1, 'allocated_nodes': [{'nodename': 'n1', 'memory_allocated': 1000}]}
  cpu=4,mem=4000M,billing=4 cpu=2,mem=1000M
  $ scontrol show job $done --json | pick jobs '["exit_code"]'; scontrol --json show node n2 | pick nodes '["real_memory"]'
  512
  4000
  $ scontrol --json show partition | pick partitions '["name"]' '["max_time_limit"]' '["flags"]' '["total_cpus"]'
  main 10080 ['default'] 16
  short 30 [] 8
  $ scontrol -Q create reservation ReservationName=r StartTime=now+1day Duration=5 Nodes=n4 Users=root Flags=DAILY
  $ scontrol --json show reservation | pick reservations '["name"]' '["node_list"]' '["flags"]'; sinfo -T --json | pick reservations '["users"]'
  r n4 ['SPEC_NODES', 'DAILY']
  root
  $ scontrol --json show licenses | pick licenses; scontrol --json show config KillWait | pick config '["value"]'; scontrol --json show hostnames n[1-2] | pick hosts '["name"]'
  2 sec
  n1
  n2
  $ scontrol --json hold $job
  --json works only with show and ping
  [1]
