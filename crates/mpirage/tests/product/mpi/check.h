/* What the programs of this folder share. Each checks itself against the MPI standard. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

#define CHECK(condition)                                                          \
  do {                                                                            \
    if (!(condition)) {                                                           \
      fprintf(stderr, "%s:%d: rank %d: %s\n", __FILE__, __LINE__, me, #condition); \
      MPI_Abort(WORLD, 99);                                                       \
    }                                                                             \
  } while (0)

#define FAILS(call, class) CHECK(class_of(call) == (class))

static int me, ranks;

static inline int class_of(int code) {
  int class;
  MPI_Error_class(code, &class);
  return class;
}

static inline int count_of(const MPI_Status *status, MPI_Datatype type) {
  int count;
  MPI_Get_count(status, type, &count);
  return count;
}

static inline int size_of(MPI_Comm comm) {
  int size;
  MPI_Comm_size(comm, &size);
  return size;
}

static inline int rank_in(MPI_Comm comm) {
  int rank;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

static inline void begin(void) {
  MPI_Init(NULL, NULL);
  me = rank_in(WORLD);
  ranks = size_of(WORLD);
}

static inline int end(void) {
  MPI_Finalize();
  if (me == 0)
    puts("ok");
  return 0;
}
