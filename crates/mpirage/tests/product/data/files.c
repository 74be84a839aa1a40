/* MPI-IO. What the ranks write is read back with the C library. */
#include "../mpi/check.h"
#include <unistd.h>

#define IGNORE MPI_STATUS_IGNORE
#define SCRATCH (MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE)

static MPI_File file;

static int try_open(const char *name, int mode) {
  return MPI_File_open(WORLD, name, mode, MPI_INFO_NULL, &file);
}

static void open_file(int mode) {
  CHECK(try_open("data", mode) == MPI_SUCCESS);
  MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
}

static int holds(const char *expected, size_t size) {
  char found[64];
  MPI_Barrier(WORLD);
  FILE *stream = fopen("data", "rb");
  size_t length = fread(found, 1, sizeof found, stream);
  fclose(stream);
  MPI_Barrier(WORLD);
  return length == size && memcmp(found, expected, size) == 0;
}

#define HOLDS(text) CHECK(holds(text, sizeof text - 1))

/* Shows this rank's share of items that are dealt to the ranks one by one. */
static void deal(MPI_Offset header, MPI_Datatype item, const char *representation) {
  MPI_Datatype share;
  MPI_Type_create_subarray(1, &ranks, (int[]){1}, &me, MPI_ORDER_C, item, &share);
  MPI_Type_commit(&share);
  MPI_File_set_view(file, header, item, share, representation, MPI_INFO_NULL);
  MPI_Type_free(&share);
}

static void views_interleave_and_reads_stop_at_the_end(void) {
  open_file(SCRATCH);
  MPI_File_write_at(file, 0, "##", me == 0 ? 2 : 0, MPI_CHAR, IGNORE);
  deal(2, MPI_CHAR, "native");
  char mine[] = {'a' + me, 'A' + me, '0' + me}, back[5] = "....";
  MPI_File_write_all(file, mine, me == 2 ? 2 : 3, MPI_CHAR, IGNORE);
  HOLDS("##abcABC01");
  MPI_Offset position, byte;
  MPI_File_seek(file, -1, MPI_SEEK_END);
  MPI_File_get_position(file, &position);
  MPI_File_get_byte_offset(file, 1, &byte);
  CHECK(position == (me == 2 ? 1 : 2) && byte == 5 + me);
  MPI_Status status;
  MPI_File_read_at(file, 1, back, 4, MPI_CHAR, &status);
  CHECK(count_of(&status, MPI_CHAR) == position && back[0] == 'A' + me && back[2] == '.');
  MPI_File_close(&file);
  CHECK(file == MPI_FILE_NULL && access("data", F_OK) != 0);
}

static void the_shared_pointer_follows_rank_order(void) {
  open_file(SCRATCH);
  usleep(100 * (ranks - me));
  MPI_File_write_ordered(file, &"xyyzzz"[me * (me + 1) / 2], me + 1, MPI_CHAR, IGNORE);
  char digit = '0' + me, found;
  MPI_File_write_ordered_begin(file, &digit, 1, MPI_CHAR);
  MPI_File_write_ordered_end(file, &digit, IGNORE);
  MPI_Barrier(WORLD);
  MPI_File_write_shared(file, "-", 1, MPI_CHAR, IGNORE);
  HOLDS("xyyzzz012---");
  MPI_File_seek_shared(file, -6, MPI_SEEK_CUR);
  MPI_File_read_ordered(file, &found, 1, MPI_CHAR, IGNORE);
  CHECK(found == digit);
  MPI_File_close(&file);
}

static void requests_move_the_pointer_at_once(void) {
  open_file(SCRATCH);
  deal(0, MPI_CHAR, "native");
  char text[] = {'a' + me, 'd' + me}, back[2];
  MPI_Request requests[2];
  MPI_Status status;
  MPI_File_iwrite(file, text, 1, MPI_CHAR, requests);
  MPI_File_iwrite_all(file, text + 1, 1, MPI_CHAR, requests + 1);
  MPI_Wait(requests + 1, IGNORE);
  MPI_Wait(requests, IGNORE);
  HOLDS("abcdef");
  MPI_File_read_at_all_begin(file, 0, back, 2, MPI_CHAR);
  MPI_File_read_at_all_end(file, back, &status);
  CHECK(count_of(&status, MPI_CHAR) == 2 && memcmp(back, text, 2) == 0);
  MPI_File_close(&file);
}

static void external32_has_its_own_sizes(void) {
  open_file(SCRATCH);
  deal(0, MPI_LONG, "external32");
  long mine[] = {me + 1, -1}, back[2];
  MPI_Aint extent;
  MPI_File_get_type_extent(file, MPI_LONG, &extent);
  MPI_File_write(file, mine, me == 0 ? 2 : 1, MPI_LONG, IGNORE);
  HOLDS("\0\0\0\1\0\0\0\2\0\0\0\3\xff\xff\xff\xff");
  MPI_Status status;
  MPI_File_read_at(file, 0, back, 2, MPI_LONG, &status);
  CHECK(extent == 4 && count_of(&status, MPI_LONG) == (me == 0 ? 2 : 1));
  CHECK(back[0] == me + 1 && (me > 0 || back[1] == -1));
  MPI_File_close(&file);
}

static int one_byte(MPI_Datatype type, MPI_Aint *extent, void *state) {
  *extent = 1;
  return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int to_digits(void *numbers, MPI_Datatype type, int count, void *digits, MPI_Offset first,
                     void *zero) {
  for (int i = 0; i < count; i++)
    ((char *)digits)[i] = *(char *)zero + ((int *)numbers)[first + i];
  return MPI_SUCCESS;
}

static int from_digits(void *numbers, MPI_Datatype type, int count, void *digits, MPI_Offset first,
                       void *zero) {
  for (int i = 0; i < count; i++)
    ((int *)numbers)[first + i] = ((char *)digits)[i] - *(char *)zero;
  return MPI_SUCCESS;
}

static void a_program_defines_its_own_representation(void) {
  MPI_Register_datarep("digits", from_digits, to_digits, one_byte, "0");
  FAILS(MPI_Register_datarep("digits", NULL, NULL, one_byte, NULL), MPI_ERR_DUP_DATAREP);
  open_file(SCRATCH);
  deal(0, MPI_INT, "digits");
  int back[3] = {-1, -1, -1};
  MPI_File_write(file, (int[]){me, me + 5}, 2, MPI_INT, IGNORE);
  HOLDS("012567");
  MPI_Status status;
  MPI_File_read_at(file, 0, back, 3, MPI_INT, &status);
  CHECK(count_of(&status, MPI_INT) == 2 && back[0] == me && back[1] == me + 5 && back[2] == -1);
  MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
  FAILS(MPI_File_write(file, back, 1, MPI_FLOAT, IGNORE), MPI_ERR_CONVERSION);
  MPI_File_close(&file);
}

static void resizing_comes_between_earlier_and_later_writes(void) {
  open_file(MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY);
  usleep(100 * me);
  MPI_File_write_at(file, 2 * me, "oo", 2, MPI_CHAR, IGNORE);
  MPI_File_set_size(file, 1);
  MPI_File_write_at(file, 1 + me, "n", 1, MPI_CHAR, IGNORE);
  MPI_File_preallocate(file, 2);
  MPI_File_sync(file);
  MPI_File_close(&file);
  open_file(MPI_MODE_APPEND | MPI_MODE_WRONLY);
  MPI_File_write_shared(file, "+", 1, MPI_CHAR, IGNORE);
  MPI_File_close(&file);
  HOLDS("onnn+++");
}

static void mistakes_have_their_classes(void) {
  char byte;
  FAILS(try_open("data", MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR), MPI_ERR_FILE_EXISTS);
  FAILS(try_open("missing", MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
  FAILS(try_open("data", MPI_MODE_RDONLY | MPI_MODE_CREATE), MPI_ERR_AMODE);
  FAILS(try_open("data", me == 1 ? MPI_MODE_RDONLY : MPI_MODE_RDWR), MPI_ERR_NOT_SAME);
  FAILS(MPI_File_delete("missing", MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
  FAILS(MPI_File_read(MPI_FILE_NULL, &byte, 1, MPI_CHAR, IGNORE), MPI_ERR_FILE);
  try_open("ufs:data", MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE);
  FAILS(MPI_File_write(file, "x", 1, MPI_CHAR, IGNORE), MPI_ERR_READ_ONLY);
  FAILS(MPI_File_read_at(file, -1, &byte, 1, MPI_CHAR, IGNORE), MPI_ERR_ARG);
  FAILS(MPI_File_seek(file, -1, MPI_SEEK_SET), MPI_ERR_ARG);
  FAILS(MPI_File_seek_shared(file, -100, MPI_SEEK_END), MPI_ERR_ARG);
  FAILS(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "ebcdic", MPI_INFO_NULL),
        MPI_ERR_UNSUPPORTED_DATAREP);
  MPI_File_close(&file);
  try_open("/dev/full", MPI_MODE_WRONLY);
  FAILS(MPI_File_write_all(file, "x", 1, MPI_CHAR, IGNORE), MPI_ERR_NO_SPACE);
  MPI_File_close(&file);
}

int main(void) {
  begin();
  views_interleave_and_reads_stop_at_the_end();
  the_shared_pointer_follows_rank_order();
  requests_move_the_pointer_at_once();
  external32_has_its_own_sizes();
  a_program_defines_its_own_representation();
  resizing_comes_between_earlier_and_later_writes();
  mistakes_have_their_classes();
  return end();
}
