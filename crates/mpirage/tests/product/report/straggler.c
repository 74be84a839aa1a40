/* Rank 2 computes three times as long as the others before the barrier, and not before the sum. */
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 2; step++) {
        smpi_execute_flops(rank == 2 ? 3e9 : 1e9);
        MPI_Barrier(MPI_COMM_WORLD);
        smpi_execute_flops(4e9);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
