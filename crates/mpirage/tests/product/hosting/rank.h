/* What the programs of this folder share. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                       \
  do {                                                                         \
    if (!(condition)) {                                                        \
      fprintf(stderr, "rank %d, line %d: %s\n", rank, __LINE__, #condition);   \
      MPI_Abort(MPI_COMM_WORLD, 9);                                            \
    }                                                                          \
  } while (0)

static int rank, size;

static inline void start(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
}

/* Every other rank gets as far as this before it returns. */
static inline void let_others_run(void) { MPI_Barrier(MPI_COMM_WORLD); }

static inline int finish(void) {
  let_others_run();
  if (rank == 0)
    puts("ok");
  return MPI_Finalize();
}
