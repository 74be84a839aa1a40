/* Rank 0 polls for two messages of 1 MB. The argument is the flops between its polls. */
#include <mpi.h>
#include <stdlib.h>

enum { SIZE = 1000000 };

int main(int argc, char **argv) {
    static char buffers[2][SIZE];
    int rank, done[2] = {0};
    double flops = atof(argv[1]);
    MPI_Request requests[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 2; i++) {
        if (rank == 0) MPI_Irecv(buffers[i], SIZE, MPI_BYTE, 1, i, MPI_COMM_WORLD, &requests[i]);
        else MPI_Send(buffers[i], SIZE, MPI_BYTE, 0, i, MPI_COMM_WORLD);
    }
    for (int i = 0; rank == 0 && !(done[0] && done[1]); i = !i) {
        if (!done[i]) MPI_Test(&requests[i], &done[i], MPI_STATUS_IGNORE);
        if (flops > 0) smpi_execute_flops(flops);
    }
    return MPI_Finalize();
}
