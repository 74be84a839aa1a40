/* Faulty uses of windows, chosen by name. */
#include "../mpi/check.h"

int main(int count, char **arguments) {
  begin();
  int *cells;
  MPI_Win win;
  if (count > 1 && strcmp(arguments[1], "share") == 0)
    MPI_Win_allocate_shared(4, 4, MPI_INFO_NULL, WORLD, &cells, &win);
  MPI_Win_allocate(8, 4, MPI_INFO_NULL, WORLD, &cells, &win);
  MPI_Win_fence(0, win);
  if (me == 0)
    MPI_Put(&me, 1, MPI_INT, 1, 2, 1, MPI_INT, win);
  MPI_Win_fence(0, win);
  return end();
}
