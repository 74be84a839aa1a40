/* Prints the speed of MPI_Pack and MPI_Unpack in GB/s of packed data, beside that of memcpy. */
#define _GNU_SOURCE
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { BYTES = 1 << 20, DOUBLES = BYTES / 8, SIDE = 64, REPEATS = 200 };

struct particle {
  double position[3];
  char kind;
  int cell;
};

static char *items, *packed;

/* The C library's clocks are simulated under mpirage, and the kernel's are not. */
static double cpu_time(void) {
  struct timespec time;
  syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

#define PRINT_BEST_SPEED(bytes, work)                                                              \
  do {                                                                                             \
    double best = 1;                                                                               \
    for (int i = 0; i < REPEATS; i++) {                                                            \
      double start = cpu_time();                                                                   \
      work;                                                                                        \
      double time = cpu_time() - start;                                                            \
      best = time < best ? time : best;                                                            \
    }                                                                                              \
    printf(" %6.1f", (bytes) / best * 1e-9);                                                       \
  } while (0)

static void measure(const char *name, int count, MPI_Datatype type) {
  int size;
  MPI_Type_commit(&type);
  MPI_Pack_size(count, type, MPI_COMM_SELF, &size);
  printf("%-28s", name);
  PRINT_BEST_SPEED(size, MPI_Pack(items, count, type, packed, size, &(int){0}, MPI_COMM_SELF));
  PRINT_BEST_SPEED(size, MPI_Unpack(packed, size, &(int){0}, items, count, type, MPI_COMM_SELF));
  printf("\n");
}

static MPI_Datatype every_other_block(int doubles) {
  MPI_Datatype type;
  MPI_Type_vector(DOUBLES / doubles, doubles, 2 * doubles, MPI_DOUBLE, &type);
  return type;
}

static MPI_Datatype interior(void) {
  MPI_Datatype type;
  int sizes[] = {SIDE / 2 + 2, SIDE + 2, SIDE + 2}, inner[] = {SIDE / 2, SIDE, SIDE};
  MPI_Type_create_subarray(3, sizes, inner, (int[]){1, 1, 1}, MPI_ORDER_C, MPI_DOUBLE, &type);
  return type;
}

static MPI_Datatype particle(void) {
  MPI_Datatype type, fields[] = {MPI_DOUBLE, MPI_CHAR, MPI_INT};
  MPI_Aint offsets[] = {0, offsetof(struct particle, kind), offsetof(struct particle, cell)};
  MPI_Type_create_struct(3, (int[]){3, 1, 1}, offsets, fields, &type);
  return type;
}

static MPI_Datatype scattered_doubles(void) {
  MPI_Datatype type;
  int *places = malloc(DOUBLES * sizeof(int));
  for (int i = 0; i < DOUBLES; i++)
    places[i] = 2 * i + rand() % 2;
  MPI_Type_create_indexed_block(DOUBLES, 1, places, MPI_DOUBLE, &type);
  free(places);
  return type;
}

int main(void) {
  MPI_Init(NULL, NULL);
  items = memset(aligned_alloc(4096, 2 * BYTES), 1, 2 * BYTES);
  packed = memset(aligned_alloc(4096, BYTES), 1, BYTES);
  printf("%-28s", "memcpy");
  PRINT_BEST_SPEED(BYTES, memcpy(packed, items, BYTES));
  PRINT_BEST_SPEED(BYTES, memcpy(items, packed, BYTES));
  printf("\n");
  measure("contiguous", DOUBLES, MPI_DOUBLE);
  measure("vector, blocks of 1 kB", 1, every_other_block(128));
  measure("vector, blocks of 64 bytes", 1, every_other_block(8));
  measure("vector, blocks of 8 bytes", 1, every_other_block(1));
  measure("interior of a 3D array", 1, interior());
  measure("padded structs", BYTES / sizeof(struct particle), particle());
  measure("indexed doubles", 1, scattered_doubles());
  return MPI_Finalize();
}
