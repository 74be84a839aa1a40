/* Times accesses to a disk that writes 100 MB/s and reads 200 MB/s, by the two ranks of its host. */
#include "../mpi/check.h"
#include <math.h>
#include <unistd.h>

enum { MEGABYTE = 1000000 };

/* Whether the slower rank has taken so many milliseconds since the last call. */
static int took(double milliseconds) {
  static double start;
  MPI_Barrier(WORLD);
  double before = start;
  start = MPI_Wtime();
  return fabs((start - before) * 1e3 - milliseconds) < 0.2;
}

int main(void) {
  begin();
  char *data = calloc(MEGABYTE, 1);
  MPI_File file;
  MPI_Request request;
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  took(0);
  MPI_File_write_at_all(file, me * MEGABYTE, data, MEGABYTE, MPI_BYTE, MPI_STATUS_IGNORE);
  CHECK(took(20));
  /* The second rank finds only half of what it asks for. */
  MPI_File_read_at(file, me * MEGABYTE * 1.5, data, MEGABYTE, MPI_BYTE, MPI_STATUS_IGNORE);
  CHECK(took(7.5));
  MPI_File_iwrite_at(file, me * MEGABYTE, data, MEGABYTE, MPI_BYTE, &request);
  usleep(15000);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(took(20));
  MPI_File_close(&file);
  free(data);
  return end();
}
