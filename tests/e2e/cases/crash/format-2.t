fixture: tiny

A folder in format 2, as a killed controller left it, opens whole. Neither it nor what is expected here may change.

  $ . "$REPOSITORY/tests/e2e/node.sh"; cp "$REPOSITORY"/tests/e2e/states/2/* .; tar xf state.tar.gz; export SLURM_CONF=$PWD/slurm.conf TZ=UTC
  $ "$programs/weftctld" --state state 2> log & wait_for 'scontrol ping'
  $ sacct -anP -S 2026-01-01 -o JobID,JobName,Account,QOS,State,ExitCode,NodeList,AllocTRES,Start,End
  1|done|root|normal|COMPLETED|0:0|n[1-2]|billing=2,cpu=2,mem=200M,node=2|2026-12-26T08:49:27|2026-12-26T08:49:27
  1.batch|batch|root||COMPLETED|0:0|n1|cpu=1,mem=100M,node=1|2026-12-26T08:49:27|2026-12-26T08:49:27
  1.0|true|root||COMPLETED|0:0|n[1-2]|cpu=2,mem=200M,node=2|2026-12-26T08:49:27|2026-12-26T08:49:27
  2|failed|physics|quick|FAILED|3:0|n1|billing=1,cpu=1,mem=100M,node=1|2026-12-26T08:49:27|2026-12-26T08:49:27
  2.batch|batch|physics||FAILED|3:0|n1|cpu=1,mem=100M,node=1|2026-12-26T08:49:27|2026-12-26T08:49:27
  3|running|root|normal|RUNNING|0:0|n1|billing=1,cpu=1,mem=200M,node=1|2026-12-26T08:49:27|Unknown
  3.batch|batch|root||RUNNING|0:0|n1|cpu=1,mem=200M,node=1|2026-12-26T08:49:27|Unknown
  4_0|array|root|normal|COMPLETED|0:0|n1|billing=1,cpu=1,mem=100M,node=1|2026-12-26T08:49:28|2026-12-26T08:49:28
  4_0.batch|batch|root||COMPLETED|0:0|n1|cpu=1,mem=100M,node=1|2026-12-26T08:49:28|2026-12-26T08:49:28
  4_1|array|root|normal|RUNNING|0:0|n1|billing=1,cpu=1,mem=100M,node=1|2026-12-26T08:49:28|Unknown
  4_1.batch|batch|root||RUNNING|0:0|n1|cpu=1,mem=100M,node=1|2026-12-26T08:49:28|Unknown
  4_[2-3%1]|array|root|normal|PENDING|0:0|None assigned||Unknown|Unknown
  7|held|root|normal|PENDING|0:0|None assigned||Unknown|Unknown
  8|dependent|root|normal|PENDING|0:0|None assigned||Unknown|Unknown
  $ squeue -h -t PD -o '%i|%j|%E|%k'; scontrol write batch_script 7 - | tail -1
  4_[2-3%1]|array|(null)|(null)
  8|dependent|afterok:3(unfulfilled)|(null)
  7|held|(null)|a comment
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
  ReservationName=later StartTime=2099-01-01T00:00:00 Nodes=n3 Users=root
  $ weft watch --after=0 --no-follow | head -14
  1 2026-12-26T08:49:27 1 PENDING user=root name=done
  2 2026-12-26T08:49:27 1 RUNNING user=root nodes=n[1-2] name=done
  3 2026-12-26T08:49:27 1 COMPLETED user=root exit=0:0 name=done
  4 2026-12-26T08:49:27 2 PENDING user=root name=failed
  5 2026-12-26T08:49:27 2 RUNNING user=root nodes=n1 name=failed
  6 2026-12-26T08:49:27 2 FAILED user=root exit=3:0 name=failed
  7 2026-12-26T08:49:27 3 PENDING user=root name=running
  8 2026-12-26T08:49:27 3 RUNNING user=root nodes=n1 name=running
  9 2026-12-26T08:49:28 4_[0-3] PENDING user=root name=array
  10 2026-12-26T08:49:28 4_0 RUNNING user=root nodes=n1 name=array
  11 2026-12-26T08:49:28 4_0 COMPLETED user=root exit=0:0 name=array
  12 2026-12-26T08:49:28 4_1 RUNNING user=root nodes=n1 name=array
  13 2026-12-26T08:49:28 7 PENDING user=root name=held
  14 2026-12-26T08:49:28 8 PENDING user=root name=dependent
  $ sbatch --parsable -H --wrap true; . "$SCRATCH/cluster/env"
  9
