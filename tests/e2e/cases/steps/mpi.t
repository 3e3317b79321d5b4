fixture: site-rosa

  $ cd "$SCRATCH/cwd"; eval "$(grep ^export "$REPOSITORY/tests/clients/mpi.sh")"
  $ for library in openmpi mpich; do mpicc.$library -o $library "$REPOSITORY/tests/clients/allreduce.c"; done
  $ summary() { sed 's/^rank [0-9]* //' | sort | uniq -c | xargs -L1; }

Without --mpi, a program of either library is one job of four ranks. It also works for a user other than root.

  $ for library in openmpi mpich; do as_user wefta srun -N2 --ntasks-per-node=2 ./$library | summary; done
  2 of 4 on icsnode17: 30
  2 of 4 on icsnode18: 30
  2 of 4 on icsnode17: 30
  2 of 4 on icsnode18: 30

80 tasks span four of Rosa's nodes under mpirun. It must not bind them, since this machine lacks those nodes' cores.

  $ batch --ntasks=80 --wrap 'mpirun.openmpi --bind-to none printenv SLURMD_NODENAME' | summary
  20 icsnode17
  20 icsnode18
  20 icsnode19
  20 icsnode20

MPICH's own launcher works inside an allocation.

  $ salloc -Q -N2 --ntasks-per-node=2 mpiexec.mpich ./mpich | summary
  2 of 4 on icsnode17: 30
  2 of 4 on icsnode18: 30

One rank's MPI_Abort ends them all, with its status.

  $ cat > abort.c <<'END'
  > #include <mpi.h>
  > int main() { int r; MPI_Init(0, 0); MPI_Comm_rank(MPI_COMM_WORLD, &r); if (r == 1) MPI_Abort(MPI_COMM_WORLD, 7); return MPI_Barrier(MPI_COMM_WORLD); }
  > END
  $ for library in openmpi mpich; do mpicc.$library -o abort abort.c; srun -n2 ./abort &>/dev/null; echo $?; done
  7
  7
