/* Faulty and odd programs on two ranks. The argument picks one; a comment marks the line to blame. */
#include <time.h>
#include <unistd.h>

#include "check.h"

#define CASE(name) if (!strcmp(argv[1], name))

static int probe(void) {
  int found;
  MPI_Iprobe(1 - me, 0, WORLD, &found, MPI_STATUS_IGNORE); /* polls */
  return found;
}

int main(int argc, char **argv) {
  int data[2] = {0, 0};
  MPI_Comm comm, copy;
  CASE("early") MPI_Barrier(WORLD); /* early */
  begin();
  CASE("truncates") {
    if (me == 0)
      MPI_Send(data, 2, MPI_INT, 1, 0, WORLD);
    else
      MPI_Recv(data, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); /* truncates */
  }
  CASE("freed") {
    MPI_Comm_dup(WORLD, &comm);
    copy = comm;
    MPI_Comm_free(&comm);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Barrier(me ? copy : comm); /* freed */
  }
  CASE("invalid") if (me == 1) {
    MPI_Request request = 12345;
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* invalid */
  }
  CASE("aborts") if (me == 1) {
    printf("last words");
    MPI_Abort(WORLD, 7); /* aborts */
  }
  CASE("spawns") if (me == 1)
    MPI_Comm_spawn("x", NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &comm, NULL); /* spawns */
  CASE("deadlocks") MPI_Ssend(data, 1, MPI_INT, 1 - me, 5, WORLD); /* deadlocks */
  CASE("kinds") {
    if (me == 0)
      MPI_Barrier(WORLD); /* kinds */
    else
      MPI_Allreduce(data, data + 1, 1, MPI_INT, MPI_SUM, WORLD);
  }
  CASE("sizes") MPI_Allreduce(MPI_IN_PLACE, data, 1 + me, MPI_INT, MPI_SUM, WORLD); /* sizes */
  CASE("roots") MPI_Bcast(data, 1, MPI_INT, me, WORLD); /* roots */
  CASE("operators") MPI_Allreduce(data, data + 1, 1, MPI_INT, me ? MPI_MAX : MPI_SUM, WORLD); /* operators */
  CASE("polls") while (me == 1 && !probe()) continue;
  CASE("polls-and-reads") while (me == 1 && !probe() && MPI_Wtime() < 0.005) continue;
  CASE("polls-and-sleeps") for (int i = 0; me == 1 && i < 20000 && !probe(); i++) usleep(1);
  /* Even at a step a cycle, a turn is several times the 4 us that a debug build takes for idle. */
  CASE("polls-and-computes") for (int i = 0; me == 1 && i < 3000 && !probe(); i++)
    for (volatile int work = 0; work < 100000; work++) continue;
  CASE("spins") {
    double start = MPI_Wtime();
    long turns = 0;
    while (MPI_Wtime() - start < 0.1)
      turns++;
    printf("%ld thousand\n", (turns + 500) / 1000);
  }
  CASE("naps") for (int i = 0; i < 1000; i++) {
    double start = MPI_Wtime();
    nanosleep(&(struct timespec){.tv_nsec = 100}, NULL);
    CHECK(MPI_Wtime() - start >= 100e-9);
  }
  CASE("forgets") return 0;
  CASE("abandons") if (me == 1) MPI_Irecv(data, 1, MPI_INT, 0, 0, WORLD, &(MPI_Request){0});
  CASE("goes-alone") if (me == 0) MPI_Bcast(data, 1, MPI_INT, 0, WORLD); /* goes-alone */
  CASE("fails-late") {
    MPI_Finalize();
    if (me == 1)
      return 3;
    sleep(1);
    puts("still here");
    return 0;
  }
  return end();
}
