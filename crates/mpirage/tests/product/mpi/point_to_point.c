/* Sends, receives and requests around a ring. */
#include <unistd.h>

#include "check.h"

static int next, previous;

static void every_mode_delivers(void) {
  static char pool[2 * (MPI_BSEND_OVERHEAD + sizeof(int))];
  int (*blocking[])(const void *, int, MPI_Datatype, int, int, MPI_Comm) = {MPI_Send, MPI_Ssend,
                                                                            MPI_Bsend, MPI_Rsend};
  int (*immediate[])(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *) = {
      MPI_Isend, MPI_Issend, MPI_Ibsend, MPI_Irsend};
  MPI_Buffer_attach(pool, sizeof pool);
  for (int mode = 0; mode < 4; mode++) {
    int out = 10 * me + mode, in[2] = {-1, -1};
    MPI_Request requests[3];
    MPI_Status statuses[3] = {{.MPI_ERROR = -1}};
    MPI_Irecv(&in[0], 1, MPI_INT, MPI_ANY_SOURCE, mode, WORLD, &requests[0]);
    MPI_Irecv(&in[1], 1, MPI_INT, previous, MPI_ANY_TAG, WORLD, &requests[1]);
    MPI_Barrier(WORLD);
    blocking[mode](&out, 1, MPI_INT, next, mode, WORLD);
    immediate[mode](&out, 1, MPI_INT, next, 7, WORLD, &requests[2]);
    MPI_Waitall(3, requests, statuses);
    CHECK(in[0] == 10 * previous + mode && in[1] == in[0]);
    CHECK(statuses[0].MPI_SOURCE == previous && statuses[1].MPI_TAG == 7);
    CHECK(requests[2] == MPI_REQUEST_NULL && statuses[0].MPI_ERROR == MPI_SUCCESS);
  }
  void *detached;
  int size;
  MPI_Buffer_detach(&detached, &size);
  CHECK(detached == pool && size == sizeof pool);
}

static void nobody_sends_nothing(void) {
  int value = 5, flag;
  MPI_Status status;
  MPI_Message message;
  MPI_Sendrecv_replace(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0, WORLD, &status);
  CHECK(value == 5 && status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
  CHECK(count_of(&status, MPI_INT) == 0);
  MPI_Improbe(MPI_PROC_NULL, 0, WORLD, &flag, &message, &status);
  CHECK(flag && message == MPI_MESSAGE_NO_PROC);
  MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
  CHECK(message == MPI_MESSAGE_NULL && status.MPI_SOURCE == MPI_PROC_NULL);
}

static void a_claimed_message_is_hidden(void) {
  int first[2] = {1, 2}, second = 3, in[2];
  MPI_Request requests[2];
  MPI_Status status;
  MPI_Message message;
  MPI_Isend(first, 2, MPI_INT, next, 0, WORLD, &requests[0]);
  MPI_Isend(&second, 1, MPI_INT, next, 0, WORLD, &requests[1]);
  MPI_Mprobe(previous, 0, WORLD, &message, &status);
  CHECK(count_of(&status, MPI_INT) == 2);
  MPI_Probe(previous, 0, WORLD, &status);
  CHECK(count_of(&status, MPI_INT) == 1);
  MPI_Recv(in, 2, MPI_INT, previous, 0, WORLD, &status);
  CHECK(in[0] == 3);
  MPI_Mrecv(in, 2, MPI_INT, &message, &status);
  CHECK(in[0] == 1 && in[1] == 2);
  MPI_Wait(&requests[0], &status);
  MPI_Wait(&requests[1], &status);
}

static void a_persistent_send_packs_at_each_start(void) {
  int out, in, index, flag;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Recv_init(&in, 1, MPI_INT, previous, 1, WORLD, &requests[0]);
  MPI_Send_init(&out, 1, MPI_INT, next, 1, WORLD, &requests[1]);
  for (out = 0; out < 3; out++) {
    int indices[2], done;
    MPI_Startall(2, requests);
    for (int left = 2; left > 0; left -= done)
      MPI_Waitsome(2, requests, &done, indices, statuses);
    CHECK(in == out);
  }
  MPI_Testany(2, requests, &index, &flag, statuses);
  CHECK(flag && index == MPI_UNDEFINED);
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

static void partitions_arrive_together(void) {
  int out[4], in[4], arrived = 0;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Psend_init(out, 4, 1, MPI_INT, next, 2, WORLD, MPI_INFO_NULL, &requests[0]);
  MPI_Precv_init(in, 2, 2, MPI_INT, previous, 2, WORLD, MPI_INFO_NULL, &requests[1]);
  MPI_Startall(2, requests);
  for (int part = 3; part >= 0; part--) {
    out[part] = me + part;
    MPI_Pready(part, requests[0]);
  }
  while (!arrived)
    MPI_Parrived(requests[1], 1, &arrived);
  CHECK(in[3] == previous + 3);
  MPI_Waitall(2, requests, statuses);
  CHECK(in[0] == previous);
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

static void receives_can_be_cancelled_freed_and_peeked_at(void) {
  int freed = -1, peeked = -1, flag = 0;
  MPI_Request request;
  MPI_Status status;
  MPI_Irecv(&freed, 1, MPI_INT, previous, 3, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &flag);
  CHECK(flag);
  MPI_Irecv(&freed, 1, MPI_INT, previous, 3, WORLD, &request);
  MPI_Request_free(&request);
  MPI_Irecv(&peeked, 1, MPI_INT, previous, 3, WORLD, &request);
  MPI_Barrier(WORLD);
  MPI_Send(&me, 1, MPI_INT, next, 3, WORLD);
  MPI_Send(&me, 1, MPI_INT, next, 3, WORLD);
  for (flag = 0; !flag;)
    MPI_Request_get_status(request, &flag, &status);
  CHECK(freed == previous && peeked == previous);
  peeked = -1;
  MPI_Wait(&request, &status);
  CHECK(peeked == -1 && status.MPI_SOURCE == previous);
}

static int query(void *calls, MPI_Status *status) {
  status->MPI_SOURCE = 4;
  MPI_Status_set_cancelled(status, 0);
  return MPI_Status_set_elements(status, MPI_INT, 3);
}

static int release(void *calls) {
  ++*(int *)calls;
  return MPI_SUCCESS;
}

static int cancel(void *calls, int complete) { return MPI_SUCCESS; }

static void a_generalised_request_ends_when_told(void) {
  int releases = 0, flag;
  MPI_Request request;
  MPI_Status status;
  MPI_Grequest_start(query, release, cancel, &releases, &request);
  MPI_Test(&request, &flag, &status);
  CHECK(!flag);
  MPI_Grequest_complete(request);
  MPI_Wait(&request, &status);
  CHECK(releases == 1 && status.MPI_SOURCE == 4 && count_of(&status, MPI_INT) == 3);
}

static void each_freed_receive_gets_its_own_message(void) {
  int sent[] = {11, 22, 33}, got[3] = {0}, flag = 0;
  MPI_Request request, sends[2];
  for (int i = 0; i < 2; i++)
    MPI_Isend(&sent[i], 1, MPI_INT, next, 70 + i, WORLD, &sends[i]);
  MPI_Irecv(&got[0], 1, MPI_INT, previous, 70, WORLD, &request);
  while (!flag)
    MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
  MPI_Irecv(&got[1], 1, MPI_INT, previous, 71, WORLD, &request);
  MPI_Request_free(&request);
  MPI_Irecv(&flag, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
  MPI_Request_free(&request);
  MPI_Isendrecv(&sent[2], 1, MPI_INT, next, 72, &got[2], 1, MPI_INT, previous, 72, WORLD, &request);
  MPI_Request_free(&request);
  MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
  MPI_Barrier(WORLD);
  sleep(1);
  CHECK(got[0] == 11 && got[1] == 22 && got[2] == 33 && flag == 1);
}

int main(void) {
  begin();
  next = (me + 1) % ranks;
  previous = (me + ranks - 1) % ranks;
  every_mode_delivers();
  nobody_sends_nothing();
  a_claimed_message_is_hidden();
  a_persistent_send_packs_at_each_start();
  partitions_arrive_together();
  receives_can_be_cancelled_freed_and_peeked_at();
  each_freed_receive_gets_its_own_message();
  a_generalised_request_ends_when_told();
  return end();
}
