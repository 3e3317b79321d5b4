fixture: tiny

--json has Slurm's names, and honours the filters.

  $ pick() { python3 -c 'import json, sys; d = json.load(sys.stdin); assert d["errors"] == []; [print(*(eval("r" + k) for k in sys.argv[2:])) for r in d[sys.argv[1]]]' "$@"; }
  $ done=$(sbatch --parsable -J $'"caf\xe9"' --wrap 'srun true; exit 2'); wait_gone; job=$(sleeper -c2 -t5); array=$(sleeper -H -a 1-9%2); wait_state $job RUNNING
  $ squeue --json | pick jobs '["job_id"]' '["job_state"]' '["state_reason"]' '["array_task_string"]' '["cpus"]' '["time_limit"]' '["nodes"]' '["memory_per_cpu"]'
  $ squeue --json -u wefta | pick jobs '["job_id"]'; squeue --json -s | pick steps '["step"]'
  $ sinfo --json -p short | pick nodes '["name"]' '["state"]' '["alloc_cpus"]' '["partitions"]'
  $ sacct --json -j $done | pick jobs '["name"].encode()' '["state"]' '["exit_code"]' '["time"]["limit"]' '["tres"]["allocated"][0]' '["steps"][1]["step"]'
  $ scontrol show job $done --json | pick jobs '["exit_code"]'; scontrol --json show node n2 | pick nodes '["real_memory"]'
  $ scontrol --json show partition | pick partitions '["name"]' '["max_time_limit"]' '["flags"]' '["total_cpus"]'
  $ scontrol -Q create reservation ReservationName=r StartTime=now+1day Duration=5 Nodes=n4 Users=root Flags=DAILY
  $ scontrol --json show reservation | pick reservations '["name"]' '["node_list"]' '["flags"]'; sinfo -T --json | pick reservations '["users"]'
  $ scontrol --json show licenses | pick licenses; scontrol --json show config KillWait | pick config '["value"]'; scontrol --json show hostnames n[1-2] | pick hosts '["name"]'
  $ scontrol --json hold $job
