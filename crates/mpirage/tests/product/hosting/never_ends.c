/* Each rank leaves a command running in a session of its own. Then rank 0 waits for ever. */
#include "rank.h"

int main(void) {
  start();
  system("setsid sleep 1000 & echo started");
  let_others_run();
  if (rank == 0 && !getenv("FINISH"))
    system("sleep 1000");
  return MPI_Finalize();
}
