fixture: moving

Slurm's commands are stand-ins that print what Slurm 22.05 or 24.11 once answered. tests/moving/populate.sh says what
that Slurm held.

  $ play() { rm -rf slurm; cp -r $REPOSITORY/tests/moving/recordings/$1 slurm; for name in sacct sacctmgr scontrol squeue strigger; do ln -s $REPOSITORY/tests/moving/stand-in slurm/$name; done; }
  $ import() { weft import --slurm-conf $SCRATCH/fixture/slurm.conf --slurm-bin slurm "$@"; }
  $ restart() { weft down --dir $SCRATCH/cluster >/dev/null; weft up --dir $SCRATCH/cluster &>/dev/null; }

A dry run changes nothing.

  $ play 22.05; import --dry-run
  A dry run, which changes nothing, from the cluster tiny, Slurm 22.05.8:
    Next job id   100011; Slurm's is 11
    Job records   9 added, 0 there already
    Accounts      4 accounts, 4 associations and 4 QOS: 15 added or changed, 0 deleted
    Licences      2 with Slurm's counts
    Reservations  4 added or changed, 0 deleted
    Usage         of 2 associations and 2 QOS
    Nodes         2 taken out of service, 0 put back as they were
  Not carried over:
    account science: GrpTRESMins=energy=5 (GrpTRESMins: 'energy' is not cpu, mem, node, billing, gres/NAME[:TYPE] or license/NAME)
  $ sacctmgr -n show transactions; sacct -an -S 2020-01-01; sinfo -hR; sacctmgr -nP show qos format=Name
  normal

Accounts, QOS and usage arrive.

  $ play 24.11; scontrol update NodeName=n4 State=DRAIN Reason='still in Slurm'; import
  Importing from the cluster tiny, Slurm 24.11.5:
    Next job id   100011; Slurm's is 11
    Job records   9 added, 0 there already
    Accounts      4 accounts, 4 associations and 4 QOS: 15 added or changed, 0 deleted
    Licences      2 with Slurm's counts
    Reservations  4 added or changed, 0 deleted
    Usage         of 2 associations and 2 QOS
    Nodes         2 taken out of service, 0 put back as they were
  Not carried over:
    account science: GrpTRESMins=energy=5 (GrpTRESMins: 'energy' is not cpu, mem, node, billing, gres/NAME[:TYPE] or license/NAME)
  Note: commands follow Slurm 22.05; set SlurmCompatibility=24.11 * (glob)
  $ sacctmgr -nP show assoc format=Account,User,Partition,Share,MaxJobs,MaxSubmit,GrpTRESMins,QOS
  root|||1||||normal
  root|root||1||||normal
  ocean|||1|8|||normal
  ocean|wefta|main|parent|8|||normal
  ocean|weftb||1|8|40||normal
  science|||3|||cpu=6000000,gres/gpu=90000|normal
  optics|||1||||long,normal,spot
  optics|wefta||1||||long,normal,spot
  $ sacctmgr -nP show qos format=Name,Description,Flags,Preempt,MaxTRESPU; sacctmgr -nP show user format=User,DefaultAccount,AdminLevel,Coordinator
  normal|Normal QOS default|||
  spot|cheap: may be preempted|DenyOnLimit,NoDecay,NoReserve||
  long|long||spot|cpu=64,gres/gpu:a100=2,mem=1500M
  odd|odd|PartitionMaxNodes||
  root|root|Administrator|
  wefta|optics|None|science
  weftb|ocean|Operator|
  $ usage() { sshare -anP -A science,optics,ocean -o Account,User,RawUsage,GrpTRESRaw | sed -E 's/ //g; s/,?[a-z/:0-9]+=0\b//g'; }; usage
  ocean||4|mem=33
  ocean|wefta|0|
  ocean|weftb|4|mem=33
  science||1224|mem=300,billing=20
  optics||1224|mem=300,billing=20
  optics|wefta|1224|mem=300,billing=20

So do the jobs, with their steps, arrays and earlier attempts. A name may hold sacct's separator, and a comment a newline.

  $ sacct -aDnP -S 2020-01-01 -o JobID,JobName,User,QOS,State,ExitCode,NodeList,NTasks,AllocTRES
  3|a|b c|wefta|normal|COMPLETED|0:0|n[1-2]||billing=6,cpu=6,mem=3000M,node=2
  3.batch|batch|||COMPLETED|0:0|n1|1|cpu=4,mem=2000M,node=1
  3.0|solver|||COMPLETED|0:0|n[1-2]|4|cpu=6,mem=3000M,node=2
  4|train|wefta|spot|COMPLETED|0:0|g1||billing=201,cpu=1,gres/gpu=2,gres/gpu:a100=2,license/matlab=2,mem=1500M,node=1
  4.batch|batch|||COMPLETED|0:0|g1|1|cpu=1,gres/gpu=2,gres/gpu:a100=2,mem=1500M,node=1
  5_1|sweep|weftb|normal|COMPLETED|0:0|n2||billing=1,cpu=1,mem=500M,node=1
  5_1.batch|batch|||COMPLETED|0:0|n2|1|cpu=1,mem=500M,node=1
  5_2|sweep|weftb|normal|FAILED|1:0|n2||billing=1,cpu=1,mem=500M,node=1
  5_2.batch|batch|||FAILED|1:0|n2|1|cpu=1,mem=500M,node=1
  5_3|sweep|weftb|normal|FAILED|2:0|n3||billing=1,cpu=1,mem=500M,node=1
  5_3.batch|batch|||FAILED|2:0|n3|1|cpu=1,mem=500M,node=1
  6_[0-18:2%3]|dropped|weftb|normal|CANCELLED by 1002|0:0|None assigned||
  7|again|wefta|normal|REQUEUED|0:0|n3||billing=1,cpu=1,mem=500M,node=1
  7.batch|batch|||CANCELLED|0:15|n3|1|cpu=1,mem=500M,node=1
  7|again|wefta|normal|CANCELLED by 0|0:0|None assigned||
  10|shell|weftb|normal|COMPLETED|0:0|n3||billing=1,cpu=1,mem=500M,node=1
  10.0|shell|||COMPLETED|0:0|n3|1|cpu=1,mem=500M,node=1
  $ sacct -nPX -j 3 -o Comment,Timelimit,ReqMem; sacct -nPX -j 5_3 -o JobIDRaw,State; sacct -anPX -S 2020-01-01 --name again -o State,AdminComment
  two\nlines|00:10:00|3000M
  5|FAILED
  CANCELLED by 0|watched
  $ sreport -nP cluster AccountUtilizationByUser Start=2020-01-01 End=now -t seconds -T gres/gpu | cut -d'|' -f2,3,6
  root||6
  ocean||0
  ocean|weftb|0
  science||6
  optics||6
  optics|wefta|6
  $ scontrol requeue 3; weft logs 3; weft why 4 | head -1
  Requested operation is presently disabled for job 3: the job ran under Slurm, and its script was not imported
  logs: error: job 3 ran under Slurm, whose record does not say where its output went
  Job 4 (train) is COMPLETED

So do licences, reservations and the nodes' reasons.

  $ scontrol show licenses | grep -oE '(LicenseName|Total)=[^ ]*' | xargs; sinfo -hNR -o '%N %T %E'
  LicenseName=matlab Total=4 LicenseName=ansys@flex Total=25
  n4 drained bad memory [slot 3]
  n5 down power
  $ scontrol show reservation solver | fields MaxStartDelay
  MaxStartDelay=00:05:00
  $ for name in course debug solver service; do scontrol show reservation $name | fields Nodes CoreCnt Flags Users Accounts Licenses; done
  Nodes=n3 CoreCnt=4 Flags=IGNORE_JOBS,SPEC_NODES Users=(null) Accounts=optics Licenses=(null)
  Nodes=n1 CoreCnt=2 Flags=SPEC_NODES Users=wefta,weftb Accounts=(null) Licenses=(null)
  Nodes=g1 CoreCnt=4 Flags=SPEC_NODES,MAGNETIC Users=wefta Accounts=(null) Licenses=matlab:1
  Nodes=g1,n[1-5] CoreCnt=24 Flags=MAINT,WEEKLY,SPEC_NODES Users=root Accounts=(null) Licenses=(null)

The simulator replays the history under the imported accounts, which the configuration enforces.

  $ replay() { weft sim --history $1 --config $SCRATCH/fixture/slurm.conf --json | grep -o '"jobs":[0-9]*' | head -1; }; replay 2020-01-01
  "jobs":6

Weft's own jobs get ids well above Slurm's, and may use the remote licence.

  $ own=$(as_user weftb sbatch --parsable -o /dev/null -L ansys@flex:25 -n2 --wrap 'sleep 1'); echo $own; wait_recorded $own; replay now-1hour
  100011
  "jobs":1
  $ ocean() { sshare -nP -A ocean -o RawUsage | head -1; }; admin modify qos odd set Priority=1; used=$(ocean); usage >before

Nothing counts twice: not after another import, not if that reads the whole history again, and not after a restart. The
licence outlasts a restart and a reconfiguration.

  $ import --since 2020-01-01 | sed -n '3,/Nodes/p'; usage | diff before -
    Job records   0 added, 9 there already
    Accounts      4 accounts, 4 associations and 4 QOS: 0 added or changed, 0 deleted
    Licences      2 with Slurm's counts
    Reservations  0 added or changed, 0 deleted
    Usage         of 2 associations and 2 QOS
    Nodes         0 taken out of service, 0 put back as they were
  $ restart; scontrol reconfigure &>/dev/null; usage | diff before -; scontrol -o show licenses | grep -c ansys; sacct -aDnX -S 2020-01-01 | wc -l
  1
  10

Slurm moves on. A later import applies what has changed there, and leaves what was changed only here.

  $ admin modify qos long set Priority=20; scontrol update NodeName=n5 State=RESUME
  $ sed -i "s/:MaxJobs=8//; s/gres.gpu=90000/node=7/; /Partition='main'/d" slurm/accounts; printf '%s\n' "Parent - 'ocean'" "User - 'carol':DefaultAccount='ocean'" >>slurm/accounts
  $ sed -i '/=debug /d; /=solver /s/Users=wefta/Users=weftb/' slurm/reservations; sed -i 's/Total=25/Total=30/; s/Total=4 /Total=6 /' slurm/licenses
  $ sed -i '/^NodeName=n4/s/+DRAIN//; /^NodeName=n1/s/State=IDLE\(.*\)/State=IDLE+DRAIN\1 Reason=moved to Weft [root@1]/' slurm/nodes
  $ awk '/Account=(ocean|root) UserName=(weftb| )/ {split($0, part, /UsageRaw.Norm.Efctv=/); sub(/Efctv=[0-9.]+/, "Efctv=" part[2] + 500)} 1' slurm/usage >usage; mv usage slurm/usage
  $ job() { awk -F'<>' -v OFS='<>' -v id=$1 -v now=$(date +%s) '$1 == 4 {$1 = $2 = id; $10 = $11 = $12 = now - 9; $13 = now - 5; print; exit}' slurm/jobs; }
  $ { job 11; job $own; } >more; cat more >>slurm/jobs; echo 12 >slurm/queue; import | tail -n +3 | sed 's/ (.*)$//'
    Job records   1 added, 0 there already
    Accounts      4 accounts, 4 associations and 4 QOS: 4 added or changed, 1 deleted
    Licences      1 with Slurm's counts
    Reservations  1 added or changed, 1 deleted
    Usage         of 2 associations and 2 QOS
    Nodes         0 taken out of service, 1 put back as they were
  Not carried over:
    1 job (100011): the whole record, since another job has the id in Weft
    account science: GrpTRESMins=energy=5
    licence matlab: the count of 6, since slurm.conf gives it 4
    1 job in Slurm's queue; import again when they have ended
  Note: commands follow Slurm 22.05; set SlurmCompatibility=24.11 * (glob)
  $ echo $(($(ocean) - used)); sacctmgr -nP show qos long format=Priority; sacctmgr -nP show assoc Accounts=ocean,science format=Account,User,MaxJobs,GrpTRESMins
  500
  20
  ocean|||
  ocean|carol||
  ocean|weftb||
  science|||cpu=6000000,node=7
  $ sinfo -hNR -o '%N %T %E'; scontrol -o show reservation | cut -d' ' -f1 | sort | xargs; scontrol show reservation solver | fields Users; scontrol show licenses ansys@flex | fields Total; sacct -anPX -j 11,$own -o JobID,JobName
  n4 drained still in Slurm
  ReservationName=course ReservationName=service ReservationName=solver
  Users=weftb
  Total=30
  11|train
  100011|wrap

Where usage decays, an import takes away only what is left of the last one's, even if the half-life has changed since.
Decay is switched off before the figures are compared.

  $ science() { sshare -nP -A science -o RawUsage | head -1; }; theirs=$(science)
  $ half_life() { sed -i "s/HalfLife=.*/HalfLife=$1/" $SLURM_CONF; scontrol reconfigure &>/dev/null; }
  $ half_life 0:30; wait_for 'admin modify account science set Comment=$RANDOM; (($(science) < theirs * 90 / 100))'; half_life 0
  $ import >/dev/null; echo $((($(science) - theirs) / 2))
  0

What Weft would refuse is listed, and does not stop the rest.

  $ printf '%s\n' "Parent - 'root'" "Account - 'new':DefaultQOS='spot':MaxJobs=2:Colour='red'" "Account - 'two words'" "Parent - 'two words'" "User - 'dave'" >>slurm/accounts
  $ echo 'QOS=odd Priority=5' >${SLURM_CONF%/*}/accounts.conf; scontrol reconfigure &>/dev/null; import | grep -E 'new|two words|dave|odd' | sed "s|$SCRATCH||"
    account new: Colour=red (Colour: no such key for an account)
    the line 'Account - 'two words'': 'two words' is not a name: a name has up to 255 ASCII characters, without blanks, quotes or any of ,=:|
    the line 'Parent - 'two words'': 'two words' is not a name: a name has up to 255 ASCII characters, without blanks, quotes or any of ,=:|
    the line 'User - 'dave'': the name of its Parent is not valid
    QOS odd: Priority=0, since /cluster/etc/accounts.conf:1 gives it 5
    account new: DefaultQOS=spot is not among its QOS, which are normal
  $ sacctmgr -nP show assoc Accounts=new format=Account,MaxJobs
  new|2

Errors name their cause.

  $ as_user weftb weft import --slurm-conf $SLURM_CONF --slurm-bin slurm; import --slurm-bin $SCRATCH/cluster/bin 2>&1 | mask SCRATCH; import --slurm-conf none.conf; weft import
  weft: error: Access/permission denied: only root and the controller's own user may do that
  weft: error: <SCRATCH>/cluster/bin/scontrol is Weft's own; --slurm-bin needs the folder with Slurm's commands
  weft: error: none.conf: No such file or directory
  weft: error: --slurm-conf and --slurm-bin are required
  [1]
  $ rm slurm/sacct; printf '#!/bin/sh\necho "sacct: error: Problem talking to the database" >&2; exit 1\n' >slurm/sacct; chmod +x slurm/sacct; import 2>&1 >/dev/null | mask PWD
  weft: error: the import has stopped, and is safe to run again: job records: <PWD>/slurm/sacct exited with 1: sacct: error: Problem talking to the database
  $ sed -i 's/= tiny/= other/' slurm/config; import
  weft: error: the last import was from the cluster 'tiny', and this Slurm is 'other'
  [1]
