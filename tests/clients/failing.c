// Rank 1 fails in the way that the argument names, while the other ranks wait for it.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    int rank, word;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#ifdef MPICH
    // Otherwise MPI_Init may fail on another rank, if rank 1 is gone before that has connected to it.
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    if (rank == 1 && strcmp(argv[1], "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 7);
    if (rank == 1 && strcmp(argv[1], "exit") == 0) exit(3);
    if (rank == 1 && strcmp(argv[1], "return") == 0) return 0;
    MPI_Recv(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
