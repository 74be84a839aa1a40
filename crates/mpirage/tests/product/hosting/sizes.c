/* Passes an array on the stack to the next rank. usage: sizes INTEGERS */
#include "rank.h"

int main(int argc, char **argv) {
  start();
  int count = atoi(argv[argc - 1]), sent[count], received[count];
  for (int i = 0; i < count; i++)
    sent[i] = rank + i;
  int left = (rank + size - 1) % size;
  MPI_Sendrecv(sent, count, MPI_INT, (rank + 1) % size, 0, received, count, MPI_INT, left, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  let_others_run();
  for (int i = 0; i < count; i++)
    CHECK(sent[i] == rank + i && received[i] == left + i);
  return finish();
}
