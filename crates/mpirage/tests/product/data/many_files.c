/* Every rank holds a file of its own, a common file and a shared window, all at once. */
#include "../mpi/check.h"

static MPI_File create(MPI_Comm comm, const char *name) {
  MPI_File file;
  int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
  MPI_File_open(comm, name, mode, MPI_INFO_NULL, &file);
  return file;
}

int main(void) {
  begin();
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  char name[32];
  snprintf(name, sizeof name, "rank%d", me);
  MPI_File own = create(MPI_COMM_SELF, name), common = create(WORLD, "common");
  int *shared, found[2];
  MPI_Win win;
  MPI_Win_allocate_shared(sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_SELF, &shared, &win);
  *shared = me;
  MPI_File_write(own, shared, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_write_ordered(common, shared, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_sync(common);
  int mirror = ranks - 1 - me;
  MPI_File_read_at(own, 0, found, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_read_at_all(common, mirror * sizeof(int), found + 1, 1, MPI_INT, MPI_STATUS_IGNORE);
  CHECK(found[0] == me && found[1] == mirror);
  MPI_Win_free(&win);
  MPI_File_close(&own);
  MPI_File_close(&common);
  return end();
}
