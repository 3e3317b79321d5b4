fixture: current

Each line shows what Slurm 24.11 does, and then what Weft was released with, under 22.05.

  $ both() { for release in 24.11 22.05; do sed -i "s/^SlurmCompatibility=.*/SlurmCompatibility=$release/" "$SLURM_CONF"; scontrol -Q reconfigure; eval "$1"; done | paste -sd '|'; }
  $ both 'batch -N3 -n6 --ntasks-per-node=4 --wrap "printenv SLURM_TASKS_PER_NODE"'
  2(x3)|4,1(x2)
  $ j=$(sbatch --parsable -o /dev/null --wrap 'kill -9 $$'); wait_state $j FAILED; both 'scontrol show job $j | fields Reason'
  Reason=RaisedSignal:9(Killed)|Reason=NonZeroExitCode
  $ both 'scontrol show job $j | fields Scheduler DelayBoot'
  Scheduler=Main DelayBoot=00:00:00|no-Scheduler no-DelayBoot
  $ both 'sinfo -l | grep -c RESERVATION'; both 'sacctmgr -P show tres | head -1 | tr "|" ,'
  1|0
  Type,Name,ID|Type,Name

  $ states() { echo $(scontrol show node $1 | fields State) $(sinfo -hN -p main -n $1 -o %t) $(sinfo -hN -p main -n $1 -t $2 -o %N); }
  $ scontrol update NodeName=n4 State=FAIL Reason=test; both 'states n4 fail'
  State=IDLE+FAIL fail n4|State=IDLE+DRAIN drain
  $ r=$(sleeper -w n1); wait_state $r RUNNING; scontrol suspend $r; both 'states n1 mix'
  State=MIXED mix n1|State=IDLE idle
  $ scontrol -Q create ReservationName=work StartTime=now Duration=9 Users=root Nodes=n2 Flags=MAINT; both 'states n2 resv'
  State=IDLE+MAINTENANCE+RESERVED maint n2|State=IDLE+MAINTENANCE maint

In JSON, a reason's details have a key of their own. A node says when it last had a job.

  $ sed -i "s/^SlurmCompatibility=.*/SlurmCompatibility=24.11/" "$SLURM_CONF"; scontrol -Q reconfigure
  $ scontrol --json show job $j | python3 -c 'import json, sys; job, = json.load(sys.stdin)["jobs"]; print(job["state_reason"], job["state_description"])'
  RaisedSignal RaisedSignal:9(Killed)
  $ busy() { scontrol --json show node $1 | python3 -c 'import json, sys; print(json.load(sys.stdin)["nodes"][0]["last_busy"]["number"])'; }
  $ idle=$(busy n4); wait_for '[ $(busy n1) -gt $idle ]'; [ $(busy n4) = $idle ]

In a job, --nodelist names nodes to include.

  $ batch -N2 --wrap 'last=$(scontrol show hostnames | tail -1); for more in "" -N1 -n1; do srun -w $last $more echo | wc -l; done'
  2
  1
  1

squeue shows an exit code as Slurm does. A reservation that a job waits for cannot be deleted.

  $ j=$(sbatch --parsable -o /dev/null --wrap 'exit 3'); wait_state $j FAILED; both 'squeue -h -t all -j $j -O exit_code | xargs'
  3:0|768
  $ scontrol -Q create ReservationName=later StartTime=now+1hour Duration=9 Users=root Nodes=n3; j=$(sleeper -t1 --reservation=later)
  $ both 'scontrol delete ReservationName=later 2>&1 | grep -o "reservation is in use" || echo deleted'
  reservation is in use|deleted
  $ both 'sacctmgr -i modify qos nosuch set Priority=1 2> /dev/null | wc -l'; both 'scontrol show partition main | grep -c "LLN=.* MaxCPUsPerSocket=UNLIMITED"'
  1|0
  1|0

salloc's job is named "interactive", and priorities are multifactor. Ranks and nodes that cannot be had are refused.

  $ both 'salloc -Q -w n3 -t1 printenv SLURM_JOB_NAME'
  interactive|printenv
  $ both 'salloc -w n3 -t1 true 2>&1 | grep -c "^salloc: Nodes n3 are ready for job$"'
  1|0
  $ both 'scontrol show config | grep ^PriorityType | grep -o "priority/.*"'
  priority/multifactor|priority/basic
  $ printf '0 echo first\n1-2 echo other\n' > ranks; both 'srun -Q -w n3 -t1 -n1 --multi-prog ranks 2>&1 | grep -o -e "ranks:.*" -e ^first'
  ranks:2: Invalid task id, 2: the step has only 1 task|first
  $ sed -i /^EnforcePartLimits/d "$SLURM_CONF"; echo 'PartitionName=pair Nodes=n[1-2]' >> "$SLURM_CONF"
  $ verdict() { sbatch -Q -J large "$@" --wrap true 2> why && echo waits || grep -o 'Requested node configuration is not available' why; }
  $ for options in '-p pair -N3' '-p pair -n9' '-p pair -N3 --hold' '-p pair,main -N3' '-p short -N2'; do both "verdict $options"; done
  Requested node configuration is not available|waits
  Requested node configuration is not available|waits
  waits|waits
  waits|waits
  waits|waits
