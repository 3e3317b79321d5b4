fixture: current-accounting

A step's time limit can be changed while it runs, and its processes can be listed.

  $ j=$(sbatch --parsable -w n1 -n2 -o out --wrap 'srun -t 50 sleep 600'); wait_for "scontrol listpids $j.0 n1 | grep -q ' 1 *1'"
  $ scontrol listpids $j.0 n1 | awk '$4 != "-" {print $2, $3, $4, $5}' | mask j
  JOBID STEPID LOCALID GLOBALID
  <j> 0 0 0
  <j> 0 1 1
  $ scontrol update StepId=$j.0 TimeLimit-=10; scontrol show step $j.0 | fields TimeLimit
  TimeLimit=00:40:00
  $ echo y | scancel -v -i $j.0 2>&1 | mask j; wait_gone
  Cancel step_id=<j>.0 name=wrap partition=main [y/n]? scancel: Terminating step <j>.0

Incomplete leaves a job that completed alone.

  $ good=$(sbatch --parsable --wrap true); bad=$(sbatch --parsable --wrap 'exit 3'); wait_gone
  $ scontrol requeuehold Incomplete State=SpecialExit $good,$bad; squeue -h -o '%i %T' | mask bad
  <bad> SPECIAL_EXIT

Partitions change together, or by a node. The configuration in force can be written as a file that loads.

  $ scontrol update PartitionName=ALL MaxTime=90; scontrol update PartitionName=short Nodes+=n4; scontrol update PartitionName=short Nodes-=n1; sinfo -h -o '%R %l %N'
  main 1:30:00 n[1-4]
  short 1:30:00 n[2,4]
  $ scontrol -Q write config now.conf; weft check now.conf 2>&1 | grep -v note:; grep -c 'MaxTime=01:30:00.*Nodes=n\[2,4\]' now.conf
  now.conf loads: 4 nodes, 16 CPUs, 0 GPUs, 2 partitions
  1

sacctmgr reads commands from its input, and confirms them under Slurm's headings.

  $ sacctmgr -i <<'END'
  > add account lab Description="optics lab" MaxNode=2
  > add user wefta Account=lab
  > add user wefta WCKey=lens
  > add resource name=solver server=flex count=10 allowed=50
  > END
   Adding Account(s)
    lab
   Settings
    Description     = optics lab
    MaxNodesPerJob  = 2
   Associations =
    C = tiny       A = lab
   Adding User(s)
    wefta
   Associations =
    C = tiny       A = lab                  U = wefta
   Adding User(s)
    wefta
   Settings
    WCKeys+         = lens
   Adding Resource(s)
    solver@flex
  $ sacctmgr -nP show wckey 'format="WCKey,User"'; sacctmgr -nP show resource format=Name,Server,Count; sacctmgr -ri delete account lab
  lens|wefta
  solver|flex|5
  sacctmgr: error: Can't run this command in readonly mode.
  [1]
  $ as_user wefta sbatch -Q -W -L solver@flex:5 -n3 --wrap 'srun -n2 sh -c "head -c \$((SLURM_PROCID * 3))M /dev/zero | cat > /dev/null"'

Each maximum has its task, and the job reports count by size.

  $ sacct -nP -u wefta -o MaxDiskWrite,MaxDiskWriteTask,Licenses | sed -n '1p;$p'
  ||solver@flex:5
  6.00M|1|
  $ sreport -nP job SizesByAccount PrintJobCount Grouping=3 Users=wefta Start=now-1hour End=now+1hour
  tiny|lab|0|1|1|100.00%

Slurm's other names for a job's keys are taken, and UserId narrows which jobs are meant.

  $ mine=$(sleeper -H -J twin); theirs=$(sleeper_as wefta -H -J twin)
  $ scontrol update JobName=twin UserId=wefta ReqCores=2 Switches=1 wait-for-switch=90; for j in $mine $theirs; do scontrol show job $j | fields ReqB:S:C:T Switches; done
  ReqB:S:C:T=0:0:*:* no-Switches
  ReqB:S:C:T=0:0:2:* Switches=1@00:01:30

A node lists its jobs and steps.

  $ j=$(sleeper -w n3); wait_state $j RUNNING; { scontrol listjobs n3; scontrol liststeps n3; } | tr -s ' ' | mask j; scancel $j
  JOBID
  <j>
  JOBID STEPID
  <j> batch

Among the commands on its input, a word may set an option.

  $ printf 'oneliner\nshow partition main\n' | scontrol | wc -l
  1
  $ scontrol -Q create ReservationName=daily StartTime=now Duration=9 Users=root Nodes=n4 Flags=DAILY; scontrol update ReservationName=daily Skip; scontrol show res daily | fields State
  Reservation updated.
  State=INACTIVE

A host list may come from the input, and the environment may say where to write the configuration.

  $ printf 'n1\nn2\n' | scontrol show hostlist -
  n[1-2]
  $ SLURM_CONF_OUT=$PWD/written.conf scontrol write config >/dev/null; grep -c '^ClusterName' written.conf
  1

JobDefaults replaces both of a partition's defaults for GPUs.

  $ for given in DefCpuPerGPU=2,DefMemPerGPU=100 DefMemPerGPU=5; do scontrol update PartitionName=main JobDefaults=$given; scontrol show partition main | fields JobDefaults; done
  JobDefaults=DefCpuPerGPU=2,DefMemPerGPU=100
  JobDefaults=DefMemPerGPU=5
  $ scontrol update PartitionName=main JobDefaults=MaxTime=5
  *JobDefaults: 'MaxTime' is not DefCpuPerGPU or DefMemPerGPU (glob)
  [1]

Among the commands on standard input, "!!" repeats the last.

  $ printf 'show hostnames n[1-2]\n\n!!\n' | scontrol | xargs
  n1 n2 n1 n2

SLURM_BITSTR_LEN cuts an array's list of waiting tasks.

  $ a=$(sbatch --parsable -H -a 1,3,7,12,15,19,22%2 --wrap true); for size in 0 10; do SLURM_BITSTR_LEN=$size squeue -h -j $a -o '%i %K'; done | mask a
  <a>_[1,3,7,12,15,19,22%2] 1,3,7,12,15,19,22%2
  <a>_[1,3,7,...%2] 1,3,7,...%2
