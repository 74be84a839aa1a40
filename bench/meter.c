/* Runs a command, and writes its CPU time, wall time and peak memory to a file.
 * usage: meter FILE COMMAND...
 *
 * A child's peak memory starts at its parent's, so the parent must be small. This one also adopts
 * orphans, so that every process of the command counts. */
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double wall_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

static double seconds(struct timeval time) { return time.tv_sec + time.tv_usec * 1e-6; }

int main(int argc, char **argv) {
  if (argc < 3 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
    return 125;
  double start = wall_clock();
  pid_t child = fork();
  if (child == 0) {
    execvp(argv[2], argv + 2);
    perror(argv[2]);
    _exit(127);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    return 125;
  while (wait(NULL) > 0)
    continue;
  double wall = wall_clock() - start;
  struct rusage usage;
  FILE *report = fopen(argv[1], "w");
  if (!report || getrusage(RUSAGE_CHILDREN, &usage) != 0)
    return 125;
  double cpu = seconds(usage.ru_utime) + seconds(usage.ru_stime);
  fprintf(report, "%.6f %.6f %ld\n", cpu, wall, usage.ru_maxrss * 1024);
  if (fclose(report) != 0)
    return 125;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
