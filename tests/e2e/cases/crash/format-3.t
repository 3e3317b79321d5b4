fixture: tiny

A folder in format 3, as a killed controller left it, opens whole. Neither it nor what is expected here may change.
Job 3 has given back n1, and its Epilog still runs on n2. The node n3 was set down, and then drained.

  $ . "$REPOSITORY/tests/e2e/node.sh"; cp "$REPOSITORY"/tests/e2e/states/3/* .; tar xf state.tar.gz; export SLURM_CONF=$PWD/slurm.conf TZ=UTC
  $ "$programs/weftctld" --state state 2> log & wait_for 'scontrol ping'
  $ sacct -anP -j 1,2,4 -o JobID,JobName,State,ExitCode,NodeList,AllocTRES,Start,End
  1|done|COMPLETED|0:0|n[1-2]|billing=2,cpu=2,mem=200M,node=2|2026-12-29T04:41:51|2026-12-29T04:41:51
  1.batch|batch|COMPLETED|0:0|n1|cpu=1,mem=100M,node=1|2026-12-29T04:41:51|2026-12-29T04:41:51
  1.0|true|COMPLETED|0:0|n[1-2]|cpu=2,mem=200M,node=2|2026-12-29T04:41:51|2026-12-29T04:41:51
  2|running|RUNNING|0:0|n[1-2]|billing=2,cpu=2,mem=200M,node=2|2026-12-29T04:41:51|Unknown
  2.batch|batch|RUNNING|0:0|n1|cpu=1,mem=100M,node=1|2026-12-29T04:41:51|Unknown
  2.0|sleep|RUNNING|0:0|n[1-2]|cpu=2,mem=200M,node=2|2026-12-29T04:41:51|Unknown
  4|held|PENDING|0:0|None assigned||Unknown|Unknown
  $ squeue -h -S i -o '%i|%j|%T|%N'; sacct -nXP -j 3 -o NodeList; scontrol write batch_script 4 - | tail -1
  2|running|RUNNING|n[1-2]
  3|ending|COMPLETING|n2
  4|held|PENDING|
  n[1-2]
  echo kept
  $ sinfo -h -n n3 -o '%N %E %u'
  n3 bad disk root
  $ sbatch --parsable -H --wrap true; . "$SCRATCH/cluster/env"
  5
