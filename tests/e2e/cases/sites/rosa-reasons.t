fixture: site-rosa

Each reason on the site's page that a job can be given here.

  $ reason() { squeue -h -t all -j $1 -o %r; }
  $ a=$(sleeper -p debug-slim --exclusive); b=$(sleeper -p debug-slim --exclusive); c=$(sleeper -p debug-slim --exclusive); d=$(sleeper -d afterok:$a)
  $ for j in $a $b $c $d; do reason $j; done | xargs; scancel $d $c $b $a
  None Resources Priority Dependency
  $ long=$(sleeper -p fat -H -t 600); wide=$(sleeper -p fat -H -N3 -t 5); down=$(sleeper -p bigMem -H); odd=$(sleeper -p gpu -H -w icsnode05)
  $ scontrol update PartitionName=fat MaxTime=60 MaxNodes=2; scontrol update PartitionName=bigMem State=DOWN; scontrol update PartitionName=gpu Nodes=icsnode06
  $ scontrol release $long,$wide,$down,$odd; for j in $long $wide $down $odd; do reason $j; done | xargs
  PartitionTimeLimit PartitionNodeLimit PartitionDown BadConstraints
  $ reason $(sbatch --parsable -W --wrap 'exit 3'); reason $(sbatch --parsable -W -o /proc/none/out --wrap true) | cut -d, -f1
  NonZeroExitCode
  JobLaunchFailure
  $ j=$(sleeper --no-requeue -w icsnode30); wait_state $j RUNNING; scontrol update NodeName=icsnode30 State=DOWN Reason=test; wait_gone $j; reason $j
  NodeDown
  $ j=$(sleeper); wait_state $j RUNNING; scontrol update JobId=$j EndTime=now+2; wait_gone $j; reason $j
  TimeLimit

A job whose node loses track of it has failed through no fault of its own.

  $ j=$(sbatch --parsable --wrap 'echo $PPID > shepherd; exec sleep 600'); wait_for '[ -s shepherd ]'; kill -9 $(cat shepherd); wait_gone $j; reason $j
  SystemFailure

An allocation whose salloc has fallen silent is ended.

  $ echo InactiveLimit=6 >> "$SLURM_CONF"; scontrol reconfigure &>/dev/null; salloc -Q -J idle await never &> /dev/null & client=$!
  $ wait_output 'squeue -h -n idle -o %T' RUNNING; j=$(squeue -h -n idle -o %i); kill -STOP $client; wait_gone $j; reason $j; touch never; kill -CONT $client
  InactiveLimit
