fixture: tiny

  $ cat > "$SCRATCH/bin/where" <<'END'
  > #!/bin/sh
  > srun -Q -l "$@" printenv SLURMD_NODENAME | sort -n | awk '{print $2}' | xargs
  > END
  $ chmod +x "$SCRATCH/bin/where"; job() { salloc -Q -w 'n[1-2]' -N2 "${@:2}" bash -c "$1"; }

A variable that a script changes acts as its option. One that still has the job's value does not.

  $ job 'where -N1; SLURM_NTASKS=3 where; SLURM_NPROCS=2 where; SLURM_NTASKS_PER_NODE=1 where' --ntasks-per-node=2
  n1 n1
  n1 n1 n2
  n1 n2
  n1 n2
  $ job 'SLURM_JOB_NUM_NODES=1 where; SLURM_NNODES=1 where; SLURM_NNODES=1 where -N2'
  n1
  n1
  n1 n2
  $ job 'unset SLURM_NTASKS SLURM_NPROCS; where' -n8
  n1 n2
  $ job 'export SLURM_MEM_PER_NODE=3000; srun true; srun -n1 --mem-per-cpu=10 echo fits'
  *the step needs 3000M on n?, but the job has 500M (glob)
  fits
  $ job 'SLURM_NTASKS=many srun true'
  srun: error: SLURM_NTASKS: Invalid --ntasks specification: * (glob)
  [1]

The tasks see what the script and srun have set, and not what the script has unset.

  $ job 'export SLURM_JOB_NAME=bash SLURM_NODEFILE=f SLURM_MEM_PER_CPU=100; unset SLURM_NTASKS_PER_NODE
  >   srun -n1 sh -c "echo \$SLURM_JOB_NAME \$SLURM_NODEFILE \$SLURM_MEM_PER_CPU \${SLURM_NTASKS_PER_NODE-unset}"
  >   srun -N1 --ntasks-per-node=1 printenv SLURM_NTASKS_PER_NODE; SLURM_NTASKS=7 srun -E -n1 printenv SLURM_NTASKS' --ntasks-per-node=2
  bash f 100 unset
  1
  7

An srun inside a step starts from that step's count. The variables of one job say nothing about another.

  $ job 'srun -n1 where --overlap; srun -n1 where --overlap -N2' -n8
  n1
  n1 n1 n1 n1 n2 n2 n2 n2
  $ j=$(sleeper -w n3 -n1); wait_state $j RUNNING
  $ job "srun --jobid=$j sh -c 'echo \$SLURM_NTASKS \${SLURM_NTASKS_PER_NODE-unset}'" --ntasks-per-node=2; scancel $j; wait_gone
  1 unset

Outside a job, the variables shape the job that srun makes.

  $ SLURM_NTASKS=2 SLURM_NNODES=2 SLURM_CPUS_PER_TASK=3 srun -Q printenv SLURM_CPUS_ON_NODE
  3
  3
  $ SLURM_MEM_PER_CPU=10 srun -Q --mem-per-cpu=20 printenv SLURM_MEM_PER_CPU
  20
  $ SLURM_WORKING_DIR=/etc srun -Q pwd; SLURM_REMOTE_CWD=/usr srun -Q pwd; SLURM_UMASK=027 srun -Q sh -c umask
  /etc
  /usr
  0027
  $ SLURM_DEPENDENCY=afterok:999999 srun true; SLURM_TEST_EXEC=1 srun nothing-here
  *Job dependency problem* (glob)
  srun: error: Can not execute nothing-here* (glob)
  [255]
  $ for command in 'srun true' 'salloc true' 'sbatch --wrap true'; do SLURM_EXIT_ERROR=9 ${command/ / -p nowhere } 2> /dev/null; echo $?; done | xargs
  9 9 9
  $ job 'unset SLURM_JOB_ID SLURM_JOBID; SLURM_EXIT_IMMEDIATE=8 srun -Q -I0 -w n1 true 2> /dev/null; echo $?' --exclusive
  8

A host file places the tasks, and a plane may take its size from a variable.

  $ printf 'n2\nn1\nn2\n' > hosts; job 'SLURM_HOSTFILE=hosts where; SLURM_HOSTFILE=hosts where -n2; SLURM_DIST_PLANESIZE=2 where -n8 -m plane' --exclusive
  n2 n1 n2
  n2 n1
  n1 n1 n2 n2 n1 n1 n2 n2

Steps inherit sbatch's --export. A step without PATH still runs the program that the script would.

  $ mkdir own; printf '#!/bin/sh\necho own ${B-unset}\n' > own/uname; chmod +x own/uname
  $ batch --export=NONE --wrap 'export B=b PATH=$PWD/own:$PATH; srun uname; srun --export=ALL uname; SRUN_EXPORT_ENV=B srun uname'
  own unset
  own b
  own b

A task is told its job's group, and how its memory is bound.

  $ as_user wefta srun -Q --mem-bind=prefer,map_mem:0 sh -c 'echo $SLURM_JOB_GROUP $SLURM_MEM_BIND_TYPE $SLURM_MEM_BIND_LIST $SLURM_MEM_BIND_PREFER'
  wefta map_mem: 0 prefer

SRUN_INPUT, SRUN_OUTPUT and SRUN_ERROR stand for their options. SRUN_DEBUG is srun's level of messages.

  $ echo text > in; SRUN_INPUT=in SRUN_OUTPUT=out SRUN_ERROR=err srun -Q sh -c 'cat; echo trouble >&2'; grep . out err
  out:text
  err:trouble
  $ for level in -Q -l -v -vv; do srun $level printenv SRUN_DEBUG 2> /dev/null; done | xargs
  2 0: 3 4 5
  $ for fewer in 0 1; do SLURM_SRUN_REDUCE_TASK_EXIT_MSG=$fewer srun -Q -n3 false 2>&1 | grep -c 'exit code 1'; done | xargs
  3 1

A line of a --multi-prog file may go on in the next, also with CRLF.

  $ printf '# a comment \\\r\n0 echo one \\\r\n  two %%t\r\n1 echo three\r\n' > ranks; srun -Q -l -n2 --multi-prog ranks | sort
  0: one two 0
  1: three

A job without a time limit is said to end in a year.

  $ echo 'PartitionName=endless Nodes=n1' >> "$SLURM_CONF"; scontrol -Q reconfigure > /dev/null
  $ srun -Q -p endless sh -c 'echo $(((SLURM_JOB_END_TIME - SLURM_JOB_START_TIME) / 86400))'
  365
