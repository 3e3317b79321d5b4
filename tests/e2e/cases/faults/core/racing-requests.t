fixture: tiny

Of two updates that would make a cycle, one is refused even when they come together.

  $ for round in $(seq 20); do
  >   a=$(sleeper -H); b=$(sleeper -H)
  >   { scontrol update JobId=$a Dependency=afterok:$b & scontrol update JobId=$b Dependency=afterok:$a; wait; } 2>&1 | grep -c Circular
  > done | sort -u
  1

When many nodes are set down, no job starts on one of them in between.

  $ printf '%s\n' 'NodeName=w[1-2000] CPUs=1 RealMemory=1000' 'PartitionName=wide Nodes=w[1-2000]' >> "$SLURM_CONF"; scontrol reconfigure > /dev/null
  $ first=$(sleeper -p wide --mem=10 -N2 -w w1,w2000); wait_state $first RUNNING; next=$(sleeper -p wide --mem=10 --no-requeue -w w2000)
  $ scontrol update NodeName=w[1-2000] State=DOWN Reason=$(printf 'x%.0s' {1..4000}); wait_state $first PENDING
  $ squeue -h -t all -j $next -o %T; sinfo -h -p wide -o '%D %t'
  PENDING
  2000 down
