/* Each rank starts a child, and both say who they are. Then rank 0 waits for ever. */
#include "rank.h"
#include <unistd.h>

int main(void) {
  start();
  pid_t child = fork();
  if (child == 0) {
    setsid();
    pause();
  }
  printf("%d\n%d\n", getpid(), child);
  let_others_run();
  if (rank == 0 && !getenv("FINISH"))
    pause();
  return MPI_Finalize();
}
