/* Every collective in every form, with seeded block sizes that include empty ones. */
#include "check.h"

enum { MOST = 8, ROOM = 4 * MOST, BLOCKING = 0, IMMEDIATE, PERSISTENT };

static int form, seed, out[ROOM], in[ROOM];

#define RUN(blocking, immediate, ...)                        \
  do {                                                       \
    MPI_Request request;                                     \
    if (form == BLOCKING) {                                  \
      blocking(__VA_ARGS__);                                 \
    } else if (form == IMMEDIATE) {                          \
      immediate(__VA_ARGS__, &request);                      \
      MPI_Wait(&request, MPI_STATUS_IGNORE);                 \
    } else {                                                 \
      blocking##_init(__VA_ARGS__, MPI_INFO_NULL, &request); \
      MPI_Start(&request);                                   \
      MPI_Wait(&request, MPI_STATUS_IGNORE);                 \
      MPI_Request_free(&request);                            \
    }                                                        \
  } while (0)

static int item(int rank, int index) { return 100 * rank + index; }

static int length(int from, int to) { return (seed * 7 + from * 5 + to * to) % 4; }

static void reset(void) {
  for (int i = 0; i < ROOM; i++)
    out[i] = item(me, i), in[i] = -1;
}

static void rooted(int root) {
  int counts[MOST], places[MOST];
  for (int r = 0; r < ranks; r++)
    counts[r] = length(r, root), places[r] = 4 * (ranks - 1 - r);
  reset();
  RUN(MPI_Bcast, MPI_Ibcast, out, 2, MPI_INT, root, WORLD);
  CHECK(out[1] == item(root, 1) && out[2] == item(me, 2));
  reset();
  RUN(MPI_Gather, MPI_Igather, out, 2, MPI_INT, in, 2, MPI_INT, root, WORLD);
  for (int i = 0; i < 2 * ranks; i++)
    CHECK(in[i] == (me == root ? item(i / 2, i % 2) : -1));
  reset();
  RUN(MPI_Gatherv, MPI_Igatherv, out, counts[me], MPI_INT, in, counts, places, MPI_INT, root, WORLD);
  for (int i = 0; me == root && i < 4 * ranks; i++)
    CHECK(in[places[i / 4] + i % 4] == (i % 4 < counts[i / 4] ? item(i / 4, i % 4) : -1));
  reset();
  RUN(MPI_Scatter, MPI_Iscatter, out, 2, MPI_INT, in, 2, MPI_INT, root, WORLD);
  CHECK(in[1] == item(root, 2 * me + 1));
  reset();
  RUN(MPI_Scatterv, MPI_Iscatterv, out, counts, places, MPI_INT, in, counts[me], MPI_INT, root, WORLD);
  for (int i = 0; i < 4; i++)
    CHECK(in[i] == (i < counts[me] ? item(root, places[me] + i) : -1));
  RUN(MPI_Reduce, MPI_Ireduce, me == root ? MPI_IN_PLACE : out, out, 2, MPI_INT, MPI_MAX, root, WORLD);
  CHECK(out[1] == item(me == root ? ranks - 1 : me, 1));
}

static void all_to_all(void) {
  int sent[MOST], received[MOST], places[MOST], offsets[MOST];
  MPI_Datatype types[MOST];
  for (int r = 0; r < ranks; r++) {
    sent[r] = length(me, r), received[r] = length(r, me);
    places[r] = 4 * r, offsets[r] = 4 * r * sizeof(int), types[r] = MPI_INT;
  }
  reset();
  in[me] = me;
  RUN(MPI_Allgather, MPI_Iallgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, MPI_INT, WORLD);
  RUN(MPI_Alltoall, MPI_Ialltoall, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, 1, MPI_INT, WORLD);
  for (int r = 0; r < ranks; r++)
    CHECK(in[r] == r && out[r] == item(r, me));
  for (int typed = 0; typed < 2; typed++) {
    reset();
    if (typed)
      RUN(MPI_Alltoallw, MPI_Ialltoallw, out, sent, offsets, types, in, received, offsets, types, WORLD);
    else
      RUN(MPI_Alltoallv, MPI_Ialltoallv, out, sent, places, MPI_INT, in, received, places, MPI_INT, WORLD);
    for (int i = 0; i < 4 * ranks; i++)
      CHECK(in[i] == (i % 4 < received[i / 4] ? item(i / 4, 4 * me + i % 4) : -1));
  }
  reset();
  for (int r = 0; r < ranks; r++)
    received[r] = length(r, 0);
  RUN(MPI_Allgatherv, MPI_Iallgatherv, out, received[me], MPI_INT, in, received, places, MPI_INT, WORLD);
  for (int i = 0; i < 4 * ranks; i++)
    CHECK(in[i] == (i % 4 < received[i / 4] ? item(i / 4, i % 4) : -1));
}

/* Joins two runs of decimal digits, which is associative but does not commute. */
static void append(void *left, void *right, int *count, MPI_Datatype *type) {
  int *first = left, *second = right;
  for (int i = 0; i < *count; i++) {
    int shift = 10;
    while (shift <= second[i])
      shift *= 10;
    second[i] += first[i] * shift;
  }
}

static int digits(int count) { return count ? 10 * digits(count - 1) + count : 0; }

static void reductions(void) {
  int digit = me + 1, counts[MOST], before = 0, base = 100 * ranks * (ranks - 1) / 2;
  MPI_Op op;
  MPI_Op_create(append, 0, &op);
  RUN(MPI_Allreduce, MPI_Iallreduce, &digit, in, 1, MPI_INT, op, WORLD);
  CHECK(in[0] == digits(ranks));
  RUN(MPI_Scan, MPI_Iscan, &digit, in, 1, MPI_INT, op, WORLD);
  CHECK(in[0] == digits(me + 1));
  RUN(MPI_Exscan, MPI_Iexscan, &digit, in, 1, MPI_INT, op, WORLD);
  CHECK(me == 0 || in[0] == digits(me));
  MPI_Op_free(&op);
  for (int r = 0; r < ranks; r++)
    counts[r] = length(r, 1), before += r < me ? counts[r] : 0;
  reset();
  RUN(MPI_Reduce_scatter, MPI_Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
  for (int i = 0; i < 4; i++)
    CHECK(in[i] == (i < counts[me] ? base + ranks * (before + i) : -1));
  RUN(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, MPI_IN_PLACE, out, 2, MPI_INT, MPI_SUM, WORLD);
  CHECK(out[1] == base + ranks * (2 * me + 1));
}

static void a_persistent_collective_reads_its_buffer_at_each_start(void) {
  int value, sum;
  MPI_Request request;
  MPI_Allreduce_init(&value, &sum, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
  for (value = 0; value < 3; value++) {
    MPI_Start(&request);
    MPI_Barrier(WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(sum == ranks * value);
  }
  MPI_Request_free(&request);
}

int main(void) {
  begin();
  for (form = BLOCKING; form <= PERSISTENT; form++)
    for (seed = 0; seed < ranks; seed++) {
      rooted(seed);
      all_to_all();
      reductions();
    }
  a_persistent_collective_reads_its_buffer_at_each_start();
  return end();
}
