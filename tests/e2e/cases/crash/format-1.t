fixture: tiny

A folder in format 1, as a killed controller left it, opens whole. Neither it nor what is expected here may change.

  $ . "$REPOSITORY/tests/e2e/node.sh"; cp "$REPOSITORY"/tests/e2e/states/1/* .; tar xf state.tar.gz; export SLURM_CONF=$PWD/slurm.conf TZ=UTC
  $ "$programs/weftctld" --state state 2> log & wait_for 'scontrol ping'
  $ sacct -anP -S 2026-01-01 -o JobID,JobName,Account,QOS,State,ExitCode,NodeList,AllocTRES,Start,End
  1|done|root|normal|COMPLETED|0:0|n[1-2]|billing=2,cpu=2,mem=200M,node=2|2026-12-25T20:49:31|2026-12-25T20:49:33
  1.batch|batch|root||COMPLETED|0:0|n1|cpu=1,mem=100M,node=1|2026-12-25T20:49:31|2026-12-25T20:49:33
  1.0|sleep|root||COMPLETED|0:0|n[1-2]|cpu=2,mem=200M,node=2|2026-12-25T20:49:32|2026-12-25T20:49:33
  1.1|true|root||COMPLETED|0:0|n1|cpu=1,mem=100M,node=1|2026-12-25T20:49:33|2026-12-25T20:49:33
  2|failed|physics|quick|FAILED|3:0|n1|billing=1,cpu=1,mem=100M,node=1|2026-12-25T20:49:33|2026-12-25T20:49:33
  2.batch|batch|physics||FAILED|3:0|n1|cpu=1,mem=100M,node=1|2026-12-25T20:49:33|2026-12-25T20:49:33
  3|running|root|normal|RUNNING|0:0|n1|billing=1,cpu=1,mem=200M,node=1|2026-12-25T20:49:33|Unknown
  3.batch|batch|root||RUNNING|0:0|n1|cpu=1,mem=200M,node=1|2026-12-25T20:49:33|Unknown
  4_0|array|root|normal|COMPLETED|0:0|n2|billing=1,cpu=1,mem=100M,node=1|2026-12-25T20:49:33|2026-12-25T20:49:34
  4_0.batch|batch|root||COMPLETED|0:0|n2|cpu=1,mem=100M,node=1|2026-12-25T20:49:33|2026-12-25T20:49:34
  4_1|array|root|normal|RUNNING|0:0|n2|billing=1,cpu=1,mem=100M,node=1|2026-12-25T20:49:34|Unknown
  4_1.batch|batch|root||RUNNING|0:0|n2|cpu=1,mem=100M,node=1|2026-12-25T20:49:34|Unknown
  4_[2-3%1]|array|root|normal|PENDING|0:0|None assigned||Unknown|Unknown
  6|held|root|normal|PENDING|0:0|None assigned||Unknown|Unknown
  7|dependent|root|normal|PENDING|0:0|None assigned||Unknown|Unknown
  $ squeue -h -t PD -o '%i|%j|%E|%k'; scontrol write batch_script 6 - | tail -1
  4_[2-3%1]|array|(null)|(null)
  7|dependent|afterok:3(unfulfilled)|(null)
  6|held|(null)|a comment
  echo kept
  $ sacctmgr -nP show assoc format=Account,User,Share,QOS; sacctmgr -nP show qos format=Name,MaxWall
  root||1|normal
  root|root|1|normal
  physics||7|normal
  physics|root|1|normal,quick
  users||1|normal
  users|root|1|normal
  normal|
  quick|00:30:00
  $ sinfo -h -R -o '%N %E' | sort -u; sinfo -h -o '%P %l' | uniq; scontrol show reservation | fields ReservationName StartTime Nodes Users
  n3 bad disk
  n[1-2] Not responding
  main* infinite
  extra 20:00
  ReservationName=later StartTime=2099-01-01T00:00:00 Nodes=n3 Users=root
  $ sbatch --parsable -H --wrap true; . "$SCRATCH/cluster/env"
  9
