/* State that only a process has to itself. */
#include "rank.h"
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
  char own[16], folder[4096];
  start();
  sprintf(own, "%d", rank);
  setenv("OWN", own, 1);
  CHECK(mkdir(own, 0700) == 0 && chdir(own) == 0);
  umask(rank);
  signal(SIGUSR1, rank ? SIG_IGN : SIG_DFL);
  let_others_run();
  CHECK(!strcmp(getenv("OWN"), own));
  CHECK(!strcmp(strrchr(getcwd(folder, sizeof folder), '/') + 1, own));
  CHECK(umask(0) == (mode_t)rank);
  CHECK(signal(SIGUSR1, SIG_DFL) == (rank ? SIG_IGN : SIG_DFL));
  CHECK(system("exit 3") == 3 << 8);
  finish();
  CHECK(freopen("log", "w", stdout));
  printf("rank %d\n", rank);
}
