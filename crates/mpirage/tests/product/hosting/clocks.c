/* Every clock shows the simulated date, and every sleep passes in it. */
#include "rank.h"
#include <math.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { CLOCKS = 8 };

static double of_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

static void read_all(double seconds[CLOCKS]) {
  struct timeval day;
  struct rusage usage;
  gettimeofday(&day, NULL);
  getrusage(RUSAGE_SELF, &usage);
  double all[CLOCKS] = {MPI_Wtime(),
                        of_clock(CLOCK_MONOTONIC),
                        of_clock(CLOCK_REALTIME),
                        of_clock(CLOCK_PROCESS_CPUTIME_ID),
                        day.tv_sec + day.tv_usec * 1e-6,
                        time(NULL),
                        (double)clock() / CLOCKS_PER_SEC,
                        usage.ru_utime.tv_sec + usage.ru_utime.tv_usec * 1e-6};
  memcpy(seconds, all, sizeof all);
}

int main(void) {
  double before[CLOCKS], after[CLOCKS];
  start();
  read_all(before);
  if (rank == 0) {
    struct timespec deadline;
    sleep(1000);
    usleep(500000);
    nanosleep(&(struct timespec){200, 500000000}, NULL);
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += 30;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
  }
  let_others_run();
  read_all(after);
  for (int i = 0; i < CLOCKS; i++)
    CHECK(fabs(after[i] - before[i] - 1231) < 1e-3);
  return finish();
}
