/* Faulty programs on two ranks. The argument picks one; a comment marks the line to blame. */
#include "../mpi/check.h"

#define CASE(name) if (!strcmp(argv[1], name))

static void ignore(void *input, void *inout, int *count, MPI_Datatype *type) {}

static void misuse_a_type_or_an_operator(char **argv) {
  int data[2] = {0};
  MPI_Datatype pair;
  MPI_Type_contiguous(2, MPI_INT, &pair);
  CASE("uncommitted") MPI_Send(data, 1, pair, 0, 0, WORLD); /* uncommitted */
  MPI_Type_free((MPI_Datatype[]){pair});
  CASE("freed-type") MPI_Type_commit(&pair); /* freed-type */
  CASE("no-type") MPI_Type_size((MPI_Datatype)WORLD, data); /* no-type */
  CASE("overflows") MPI_Pack(data, 1, MPI_INT, data + 1, 3, &(int){0}, WORLD); /* overflows */
  MPI_Datatype triple, six;
  MPI_Type_contiguous(3, MPI_INT, &triple);
  CASE("replaced") MPI_Send(data, 1, pair, 0, 0, WORLD); /* replaced */
  CASE("inherits") {
    MPI_Type_contiguous(2, pair, &six); /* inherits */
    MPI_Type_size(six, data);
    CHECK(data[0] == 6 * sizeof(int));
  }
  MPI_Op op;
  MPI_Op_create(ignore, 1, &op);
  MPI_Op_free((MPI_Op[]){op});
  CASE("freed-operator") MPI_Reduce_local(data, data + 1, 1, MPI_INT, op); /* freed-operator */
}

static MPI_Group others(void) {
  MPI_Group group;
  MPI_Comm_group(WORLD, &group);
  MPI_Group_excl(group, 1, &me, &group);
  return group;
}

static void misuse_a_window(char **argv) {
  int *cells;
  MPI_Win win;
  CASE("shares") MPI_Win_allocate_shared(4, 4, MPI_INFO_NULL, WORLD, &cells, &win); /* shares */
  MPI_Win_allocate(8, 4, MPI_INFO_NULL, WORLD, &cells, &win);
  CASE("no-epoch") if (me) MPI_Put(&me, 1, MPI_INT, 0, 0, 1, MPI_INT, win); /* no-epoch */
  CASE("watches") while (me && !*cells) MPI_Win_sync(win); /* watches */
  CASE("never-posts") if (me) MPI_Win_start(others(), 0, win); /* never-posts */
  MPI_Win_fence(0, win);
  CASE("overruns") if (me) MPI_Put(&me, 1, MPI_INT, 0, 2, 1, MPI_INT, win); /* overruns */
  MPI_Win_fence(0, win);
  MPI_Win_free((MPI_Win[]){win});
  CASE("freed-window") if (me) MPI_Win_fence(0, win); /* freed-window */
}

static void misuse_a_file(char **argv) {
  MPI_File file;
  int mode = MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  CASE("missing") MPI_File_open(WORLD, "absent", mode, MPI_INFO_NULL, &file); /* missing */
  MPI_File_open(WORLD, "data", mode | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
  CASE("alone") if (me) MPI_File_write_all(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE); /* alone */
  MPI_File_close((MPI_File[]){file});
  CASE("closed") if (me) MPI_File_sync(file); /* closed */
}

int main(int argc, char **argv) {
  begin();
  if (me)
    misuse_a_type_or_an_operator(argv);
  misuse_a_window(argv);
  misuse_a_file(argv);
  return end();
}
