fixture: current

Only the node of the script needs the features of --batch.

  $ scontrol update NodeName=n3 Features=head; scontrol update NodeName=n[1-2] Features=plain
  $ batch -N3 --batch=head --wrap 'echo $SLURMD_NODENAME; scontrol show hostnames | xargs; srun -l printenv SLURMD_NODENAME | sort'
  n3
  n3 n1 n2
  0: n3
  1: n1
  2: n2
  $ j=$(sleeper -C '[plain*1&head*1]' --batch=head); wait_state $j RUNNING; scontrol show job $j | fields NumNodes BatchFeatures BatchHost
  NumNodes=2 BatchFeatures=head BatchHost=n3
  $ sleeper -C plain --batch=head; sleeper --batch='head*2'
  sbatch: error: *none of the nodes that the job may use has the features of --batch, 'head'* (glob)
  sbatch: error: *--batch is for one node, and so has no brackets or counts (glob)
  [1]
