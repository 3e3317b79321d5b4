fixture: current

  $ eval "$(grep ^export "$REPOSITORY/tests/clients/mpi.sh")"
  $ for library in openmpi mpich; do mpicc.$library -o $library "$REPOSITORY/tests/clients/allreduce.c"; done

The components of a step are one MPI world, under either library.

  $ for library in openmpi mpich; do srun -Q -w n1 -n1 ./$library : -w n2 -n2 ./$library | sort; done
  rank 0 of 3 on n1: 14
  rank 1 of 3 on n2: 14
  rank 2 of 3 on n2: 14
  rank 0 of 3 on n1: 14
  rank 1 of 3 on n2: 14
  rank 2 of 3 on n2: 14

So are those within one ordinary job.

  $ batch -N1 -n3 --wrap 'srun -n1 ./openmpi : -n2 ./openmpi' | cut -d' ' -f1-4 | sort
  rank 0 of 3
  rank 1 of 3
  rank 2 of 3

There, a component keeps off the nodes of those before it if it can. Components that could never run together are refused.

  $ batch -w n1,n2 -n4 --ntasks-per-node=2 --wrap 'srun -l -n1 printenv SLURMD_NODENAME : -n1 printenv SLURMD_NODENAME' | sort
  0: n1
  1: n2
  $ salloc -Q -N1 -n2 srun -n2 true : -n2 true 2>&1 | grep -o -e 'More processors requested' -e 'earlier components'
  More processors requested
  earlier components
  $ salloc -Q -n1 : -n1 srun --het-group=0 true : --het-group=0 true 2>&1 | grep -c 'earlier components'
  1

The variables of components also have their older names, and a job that is submitted from there does not inherit them.

  $ salloc -Q -n1 : -n2 sh -c 'echo $SLURM_PACK_SIZE $SLURM_NTASKS_PACK_GROUP_1 $((SLURM_JOBID_HET_GROUP_1 - SLURM_JOB_ID)); sbatch -Q -W -o inner --wrap "env | grep -c ^SLURM.*PACK"'; cat inner
  2 2 1
  0

No component starts until all can, also after a restart, and a job behind them does not take their nodes.

  $ busy=$(sleeper -w n2 --exclusive -t 10); wait_state $busy RUNNING
  $ j=$(sbatch --parsable -o out -w n1 --exclusive : -w n2 --exclusive --wrap 'srun --het-group=0,1 -l printenv SLURMD_NODENAME'); late=$(sleeper -w n1 -t 50)
  $ kill -KILL $(cat $WEFT_DIR/pids/weftctld); weft up --dir $WEFT_DIR &>/dev/null; squeue -h -t PD -o %i | sort | mask j late
  <j>+0
  <j>+1
  <late>
  $ scancel $busy; wait_gone $j; cut -d: -f2 out | sort -u | xargs; sacct -nPX -j $j -o JobID,State | mask j; scancel $late
  n1 n2
  <j>+0|COMPLETED
  <j>+1|COMPLETED

A colon is only text as the value of an option, within a word, or among the arguments of salloc's command.

  $ srun -J : sh -c 'echo $SLURM_JOB_NAME :'; salloc -Q echo a : b
  : :
  a : b
