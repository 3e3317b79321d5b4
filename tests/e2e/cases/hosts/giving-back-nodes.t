fixture: tiny

A job is cancelled while the node with its script is cut off. It gives back its other nodes as soon as their tasks and
their Epilog have ended, and the next job runs there. That stays so when the controller restarts.

  $ . "$REPOSITORY/tests/e2e/hosts.sh"; printf '#!/bin/sh\necho $SLURMD_NODENAME >> %s/epilogs-$SLURM_JOB_ID\n' "$PWD" > epilog; chmod +x epilog
  $ lay_out 'ctl n1 n2 n3' "Epilog=$PWD/epilog"; start ctl; enlist n1 n2 n3; wait_output 'sinfo -h -r -o %D' 3
  $ j=$(sbatch --parsable --exclusive -N3 --wrap 'srun sh -c "touch \$SLURMD_NODENAME.began; exec sleep 600"'); for node in n1 n2 n3; do await $node.began; done
  $ next=$(sbatch --parsable --exclusive -N2 --wrap true); cut_off n1; scancel $j; wait_state $next COMPLETED
  $ sacct -nXP -j $next -o NodeList; sort epilogs-$j | paste -sd,; squeue -h -o '%T %D %N'; squeue -h -w n2 | wc -l
  n[2-3]
  n2,n3
  COMPLETING 1 n1
  0
  $ murder ctl; start ctl; wait_output 'sinfo -h -r -t idle -o %D' 2; squeue -h -o '%T %D %N'
  COMPLETING 1 n1

Accounting has all the job's nodes.

  $ mend n1; wait_state $j CANCELLED; sort epilogs-$j | paste -sd,; sacct -nXP -j $j -o NodeList
  n1,n2,n3
  n[1-3]
