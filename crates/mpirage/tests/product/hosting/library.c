/* A shared library with a variable, a constructor, and a profiling wrapper. */
#include <mpi.h>
#include <unistd.h>

static int barriers, constructed_in;

__attribute__((constructor)) static void construct(void) { constructed_in = getpid(); }

int MPI_Barrier(MPI_Comm comm) {
  barriers++;
  return PMPI_Barrier(comm);
}

int count_barriers(void) { return constructed_in == getpid() ? barriers : -1; }
