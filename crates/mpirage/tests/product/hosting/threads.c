/* usage: threads serialized | default | work THREADS */
#include "rank.h"
#include <omp.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The system call itself still reads the real clock. */
static double real_cpu(void) {
  struct timespec now;
  syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

static void *add_ranks(void *sum) {
  MPI_Allreduce(&rank, sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return NULL;
}

int main(int argc, char **argv) {
  int provided, sum;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  CHECK(provided == MPI_THREAD_SERIALIZED);
  if (!strcmp(argv[1], "serialized")) {
    pthread_t thread;
    pthread_create(&thread, NULL, add_ranks, &sum);
    pthread_join(thread, NULL);
    CHECK(sum == size * (size - 1) / 2);
  } else if (!strcmp(argv[1], "default")) {
    printf("%d\n", omp_get_max_threads());
  } else {
    /* Each thread works for 40 ms. */
#pragma omp parallel num_threads(atoi(argv[2]))
    for (double end = real_cpu() + 0.04; real_cpu() < end;)
      ;
  }
  return finish();
}
