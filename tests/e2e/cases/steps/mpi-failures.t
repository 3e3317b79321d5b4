fixture: tiny

  $ eval "$(grep ^export "$REPOSITORY/tests/clients/mpi.sh")"
  $ for library in openmpi mpich; do for program in allreduce failing; do
  >   mpicc.$library -o $program-$library "$REPOSITORY/tests/clients/$program.c"
  > done; done
  $ verdict() { timeout 60 srun -Q "$@" > /dev/null 2> errors; echo "$? $(grep -o 'task . exited without calling MPI_[A-Za-z]*' errors)"; }

A rank that ends before MPI_Finalize ends its step, under PMIx and under PMI. The step fails even if the rank's status is 0.

  $ for library in openmpi mpich; do for how in exit return; do verdict -n2 ./failing-$library $how; done; done
  3 task 1 exited without calling MPI_Finalize
  1 task 1 exited without calling MPI_Finalize
  3 task 1 exited without calling MPI_Finalize
  1 task 1 exited without calling MPI_Finalize

So does a task that never reaches MPI_Init, where the others wait for it.

  $ for library in openmpi mpich; do verdict -n2 sh -c "[ \$SLURM_PROCID = 1 ] && exit 4; exec ./allreduce-$library"; done
  4 task 1 exited without calling MPI_Init
  4 task 1 exited without calling MPI_Init

The other tasks go on if the program has finished, with -K0, and while a cancelled step has its KillWait. Each of these
works for longer than the two seconds that srun gives the ranks after an early exit.

  $ srun -Q -n2 sh -c './allreduce-openmpi > /dev/null; [ $SLURM_PROCID = 1 ] || { sleep 3; echo went on; }'
  went on
  $ cat > init <<'END'
  > #!/bin/bash
  > echo 'cmd=init pmi_version=1 pmi_subversion=1' >&$PMI_FD; read -r <&$PMI_FD; eval "${@:SLURM_PROCID+1:1}"
  > END
  $ chmod +x init; srun -Q -n2 -K0 ./init 'sleep 3; echo went on' 'exit 0'
  went on
  $ . "$REPOSITORY/tests/e2e/node.sh"; configure 's/KillWait=2/KillWait=30/'
  $ srun -Q -n2 ./init 'trap "sleep 3; echo saved; exit" TERM; touch 0; await never' 'touch 1; await never' 2> /dev/null &
  $ await 0; await 1; scancel $(squeue -h -t R -o %i); wait
  saved

A single task runs MPI programs as a shell does: one after another, side by side, and from Python, which closes the
descriptors that it inherited. An abort ends only its program.

  $ for library in openmpi mpich; do
  >   program=./allreduce-$library srun -Q -w n1 -n1 sh -c '
  >     $program; $program & $program; wait; python3 -c "import subprocess; subprocess.run([\"$program\"])"' | uniq -c | xargs
  > done
  4 rank 0 of 1 on n1: 1
  4 rank 0 of 1 on n1: 1
  $ printf '#include <mpi.h>\nint main() { MPI_Init(0, 0); return MPI_Abort(MPI_COMM_WORLD, 9); }\n' > abort.c
  $ for library in openmpi mpich; do mpicc.$library -o abort abort.c; srun -Q -n1 sh -c './abort; echo $?' 2> /dev/null; done
  9
  9

A single task has no server until a program connects.

  $ srun -Q -n1 bash -c 'pgrep -c -P $PPID weft-pmix; ./allreduce-openmpi > /dev/null; pgrep -c -P $PPID weft-pmix'
  0
  1

The port on which a single task gets PMI answers only those who know its PMI_ID.

  $ srun -Q -n1 bash -c 'for id in $PMI_ID $((PMI_ID ^ 1)); do
  >   exec 3<> /dev/tcp/${PMI_PORT/://}; echo "cmd=initack pmiid=$id" >&3; read -r answer <&3; echo "[$answer]"
  > done'
  [cmd=initack]
  []

A single task can also run mpirun, and a step that it starts is still one job of two ranks.

  $ SLURM_OVERLAP=1 timeout 60 srun -Q -w n1 -n1 -c2 mpirun.openmpi --oversubscribe -n 2 ./allreduce-openmpi | sort
  rank 0 of 2 on n1: 5
  rank 1 of 2 on n1: 5
  $ salloc -Q -w n1 -N1 -n2 srun -n1 srun --overlap -n2 ./allreduce-openmpi | sort
  rank 0 of 2 on n1: 5
  rank 1 of 2 on n1: 5

What a rank hands to the PMIx server to print, as Open MPI 5 does with its errors, comes out as that rank's errors.

  $ cat > log.c <<'END'
  > #include <pmix.h>
  > int main(int argc, char** argv) {
  >   pmix_proc_t self;
  >   pmix_info_t line;
  >   PMIx_Init(&self, NULL, 0);
  >   PMIx_Info_load(&line, PMIX_LOG_STDERR, "out of luck", PMIX_STRING);
  >   if (PMIx_Log(&line, 1, NULL, 0) != PMIX_SUCCESS) return 1;
  >   return PMIx_Abort(5, "giving up", NULL, 0) == PMIX_SUCCESS ? 5 : 1;
  > }
  > END
  $ gcc -o log log.c $(pkg-config --cflags --libs pmix); timeout 60 srun -Q -l --mpi=pmix ./log 2> errors; echo $?; grep '^0:' errors
  5
  0: out of luck
  0: giving up
