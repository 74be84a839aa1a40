/* Each rank puts a block into the windows of four others, between fences.
 * usage: onesided STEPS */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 512, PEERS = 4 };

int main(int argc, char **argv) {
  int rank, size;
  unsigned mine[BLOCK], theirs[PEERS][BLOCK] = {{0}}, total = 0;
  MPI_Win window;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Win_create(theirs, sizeof theirs, sizeof **theirs, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  for (int i = 0; i < BLOCK; i++)
    mine[i] = rank * 131 + i;

  for (int step = 0, steps = atoi(argv[1]); step < steps; step++) {
    MPI_Win_fence(0, window);
    for (int peer = 0; peer < PEERS; peer++)
      MPI_Put(mine, BLOCK, MPI_UNSIGNED, (rank + (1 << 2 * peer)) % size, peer * BLOCK, BLOCK,
              MPI_UNSIGNED, window);
    MPI_Win_fence(0, window);
    for (int i = 0; i < BLOCK; i++)
      mine[i] = mine[i] * 3 + theirs[i % PEERS][i];
  }
  MPI_Reduce(&mine[rank % BLOCK], &total, 1, MPI_UNSIGNED, MPI_BXOR, 0, MPI_COMM_WORLD);
  if (rank == 0)
    printf("result %u time %.9e\n", total, MPI_Wtime());
  MPI_Win_free(&window);
  MPI_Finalize();
  return 0;
}
