/* usage: threads serialized | cancelled | default | tasks | work THREADS */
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

static void work(void) {
  for (double end = real_cpu() + 0.04; real_cpu() < end;)
    ;
}

static void *add_ranks(void *sum) {
  MPI_Allreduce(&rank, sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  pthread_exit(NULL);
}

static void *idle(void *pipe_end) {
  char byte;
  while (pipe_end ? read(*(int *)pipe_end, &byte, 1) > 0 : sleep(1000) == 0)
    ;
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
  } else if (!strcmp(argv[1], "cancelled")) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (int i = 0; i < 2; i++) {
      pthread_t thread;
      pthread_create(&thread, NULL, idle, i ? ends : NULL);
      usleep(1000);
      pthread_cancel(thread);
      pthread_join(thread, NULL);
    }
  } else if (!strcmp(argv[1], "default")) {
    printf("%d\n", omp_get_max_threads());
  } else if (!strcmp(argv[1], "tasks")) {
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 4; i++)
#pragma omp task
      work();
  } else {
#pragma omp parallel num_threads(atoi(argv[2]))
    work();
  }
  return finish();
}
