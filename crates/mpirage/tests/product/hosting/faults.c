/* Rank 2 comes to a bad end. usage: faults CASE */
#include "rank.h"
#include <assert.h>
#include <omp.h>
#include <unistd.h>

static int recurse(volatile char *outer) { volatile char own[512] = {*outer}; return recurse(own) + *own; } /* recursion */

static int large_frame(void) { volatile char own[20 << 20]; return own[0] = 1; } /* frame */

int main(int argc, char **argv) {
  const char *fault = argv[argc - 1];
  start();
  printf("rank %d was here", rank);
  MPI_Barrier(MPI_COMM_WORLD); /* last call */
  if (rank == 2) {
    if (!strcmp(fault, "null"))
      *(volatile int *)NULL = 1; /* null */
    if (!strcmp(fault, "library"))
      return strlen(argv[argc]); /* library */
    if (!strcmp(fault, "buffer"))
      MPI_Send((void *)8, 100, MPI_INT, 0, 0, MPI_COMM_WORLD); /* buffer */
    if (!strcmp(fault, "division"))
      return size / (rank - 2); /* division */
    assert(strcmp(fault, "assertion")); /* assertion */
    if (!strcmp(fault, "recursion"))
      return recurse("");
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
      recurse("");
#endif
    if (!strcmp(fault, "frame"))
      return large_frame();
    if (!strcmp(fault, "exit"))
      exit(7); /* exit */
    if (!strcmp(fault, "_exit"))
      _exit(7);
    if (!strcmp(fault, "finalize"))
      return MPI_Finalize(), 7;
    if (!strcmp(fault, "return"))
      return 7;
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
