fixture: garrawarla

The command lines of Open OnDemand.

  $ admin add account lab; admin add user wefta account=lab; sacctmgr -nP show users withassoc format=account,qos where user=wefta cluster=garrawarla
  lab|normal
  $ scontrol -Q create reservation ReservationName=class StartTime=now Duration=120 Accounts=lab Nodes=mwa023 CoreCnt=2
  $ first=$(sleeper); printf '#!/bin/sh\nsleep 600\n' | sbatch --parsable -M garrawarla --export NONE -H -D /tmp -J ood -i /dev/null -o /dev/null -e /dev/null \
  >   -p gpuq -A lab -t 01:00:00 -d after:$first -n 2 --qos normal --begin 2020-01-01T00:00:00 --priority 5 --reservation class --gpus-per-node 1 --mail-user a@b --mail-type BEGIN --no-requeue
  70002;garrawarla
  $ scontrol release 70002 -M garrawarla; scontrol hold 70002 -M garrawarla; scancel $first -M garrawarla; wait_gone $first
  $ names=Account,JobID,BatchHost,MinCpus,NumCPUs,MinTmpDisk,NumNodes,EndTime,Dependency,Feature,ArrayJobID,GroupName,GroupID,OverSubscribe,Sockets
  $ names+=,JobArrayID,Cores,Name,Threads,Comment,ArrayTaskID,TimeLimit,TimeLeft,MinMemory,TimeUsed,ReqNodes,NodeList,Command,Contiguous,QOS,Partition
  $ names+=,PriorityLong,Reason,StartTime,StateCompact,State,UserName,UserID,Reservation,SubmitTime,WCKey,Licenses,ExcNodes,CoreSpec,Nice,SchedNodes,SCT
  $ names+=,WorkDir,tres-alloc,tres-per-node,
  $ squeue --all --states=all --noconvert -O "${names//,/:$'\037',}" -u root -j 70002 -M garrawarla | awk -F '\037' '{print NF, $1, $2, $24, $36, $49, $50}'
  1 CLUSTER: garrawarla
  51 ACCOUNT JOBID MIN_MEMORY STATE TRES_ALLOC TRES_PER_NODE
  51 lab 70002 9216M RUNNING cpu=2,mem=18G,node=1,billing=2,gres/gpu=1 gres:gpu:1
  $ sinfo '-aho %F/%C' -M garrawarla; sinfo -ho %c,%n,%f; sinfo -ahNO nodehost:100,gres:512,gresused:512,statelong | uniq | tr -s ' '
   1/1/0/2/2/78/0/80
  40,mwa023,(null)
  40,mwa024,(null)
  mwa023 gpu:1,tmp:890G gpu:1(IDX:0),tmp:0 mixed
  mwa024 gpu:1,tmp:890G gpu:0(IDX:N/A),tmp:0 idle
  $ scontrol show part -o -M garrawarla | wc -l
  2
  $ sacct -P --delimiter $'\037' -n --units G --allocations --state R -j 70002 -S 2020-01-01 -E now -M garrawarla \
  >   -o User,Group,JobId,JobName,Elapsed,ReqMem,AllocCPUS,ReqCPUS,Timelimit,State,TotalCPU,MaxRSS,Partition,Submit,Start,End,ReqTRES | tr '\037' '|'
  root|root|70002|ood|00:00:*|18G|2|2|01:00:00|RUNNING|00:00:00||gpuq|*|*|Unknown|billing=2,cpu=2,gres/gpu=1,mem=18G,node=1 (glob)
  $ squeue --all --states=all -j 99 -M garrawarla
  slurm_load_jobs error: Invalid job id specified
  [1]
