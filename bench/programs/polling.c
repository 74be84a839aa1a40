/* Shifts numbers around a ring, and polls for them with MPI_Iprobe and MPI_Test instead of
 * waiting. The time depends on what a poll costs; the result does not.
 * usage: polling STEPS */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int next = (rank + 1) % size, previous = (rank + size - 1) % size;
  unsigned mine = rank, theirs = 0;
  for (int step = 0, steps = atoi(argv[1]); step < steps; step++) {
    MPI_Request request;
    MPI_Issend(&mine, 1, MPI_UNSIGNED, next, 0, MPI_COMM_WORLD, &request);
    for (int arrived = 0; !arrived;)
      MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
    MPI_Recv(&theirs, 1, MPI_UNSIGNED, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int sent = 0; !sent;)
      MPI_Test(&request, &sent, MPI_STATUS_IGNORE);
    mine = mine * 5 + theirs;
  }
  if (rank == 0)
    printf("result %u time %.9e\n", mine, MPI_Wtime());
  MPI_Finalize();
  return 0;
}
