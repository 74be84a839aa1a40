/* One-sided communication. Each flavour of window goes through each mode of synchronisation. */
#include "../mpi/check.h"
#include <unistd.h>

enum { CELLS = 8 };

static int global_cells[CELLS], next, previous;
static MPI_Win win;
static volatile int *cells;
static MPI_Aint bases[16], unit;

/* The displacement of a cell of a rank. */
static MPI_Aint at(int rank, int cell) { return bases[rank] + cell * unit; }

static void open_window(int flavour) {
  MPI_Aint base = 0, size = sizeof global_cells;
  cells = global_cells;
  unit = 1;
  if (flavour == MPI_WIN_FLAVOR_CREATE)
    MPI_Win_create(global_cells, size, sizeof(int), MPI_INFO_NULL, WORLD, &win);
  if (flavour == MPI_WIN_FLAVOR_ALLOCATE)
    MPI_Win_allocate(size, sizeof(int), MPI_INFO_NULL, WORLD, &cells, &win);
  if (flavour == MPI_WIN_FLAVOR_SHARED)
    MPI_Win_allocate_shared(size, sizeof(int), MPI_INFO_NULL, WORLD, &cells, &win);
  if (flavour == MPI_WIN_FLAVOR_DYNAMIC) {
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, global_cells, size);
    MPI_Get_address(global_cells, &base);
    unit = sizeof(int);
  }
  MPI_Allgather(&base, 1, MPI_AINT, bases, 1, MPI_AINT, WORLD);
  int *found, known;
  MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &found, &known);
  CHECK(known && *found == flavour);
}

static void clear(void) {
  MPI_Barrier(WORLD);
  for (int i = 0; i < CELLS; i++)
    cells[i] = 0;
  MPI_Barrier(WORLD);
}

static void fences_complete_strided_puts_and_gets(void) {
  MPI_Datatype every_other;
  MPI_Type_vector(4, 1, 2, MPI_INT, &every_other);
  MPI_Type_commit(&every_other);
  int mine[4] = {me, me + 10, me + 20, me + 30}, back[CELLS] = {0};
  MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
  MPI_Put(mine, 4, MPI_INT, next, at(next, 1), 1, every_other, win);
  MPI_Accumulate(&mine[1], 1, MPI_INT, 0, at(0, 0), 1, MPI_INT, MPI_SUM, win);
  MPI_Put(mine, 4, MPI_INT, MPI_PROC_NULL, 0, 4, MPI_INT, win);
  MPI_Win_fence(0, win);
  CHECK(cells[1] == previous && cells[2] == 0 && cells[7] == previous + 30);
  CHECK(cells[0] == (me == 0 ? ranks * (ranks + 19) / 2 : 0));
  MPI_Get(back, 1, every_other, next, at(next, 1), 1, every_other, win);
  MPI_Type_free(&every_other);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  CHECK(back[0] == me && back[1] == 0 && back[6] == me + 30);
}

static MPI_Group only(int rank) {
  MPI_Group all, one;
  MPI_Win_get_group(win, &all);
  MPI_Group_incl(all, 1, &rank, &one);
  return one;
}

static void a_put_waits_for_a_late_post(void) {
  usleep(100 * me);
  cells[0] = -1;
  MPI_Win_post(only(previous), 0, win);
  MPI_Win_start(only(next), 0, win);
  MPI_Put(&me, 1, MPI_INT, next, at(next, 0), 1, MPI_INT, win);
  MPI_Win_complete(win);
  int ended = 0;
  if (me % 2)
    MPI_Win_wait(win);
  else
    while (!ended)
      MPI_Win_test(win, &ended);
  CHECK(cells[0] == previous);
}

static void an_exclusive_lock_guards_a_counter_while_its_owner_is_blocked(void) {
  for (int i = 0; me > 0 && i < 3; i++) {
    int count;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Get(&count, 1, MPI_INT, 0, at(0, 0), 1, MPI_INT, win);
    MPI_Win_flush(0, win);
    count++;
    MPI_Put(&count, 1, MPI_INT, 0, at(0, 0), 1, MPI_INT, win);
    MPI_Win_unlock(0, win);
  }
  MPI_Barrier(WORLD);
  CHECK(me > 0 || cells[0] == 3 * (ranks - 1));
}

static void atomics_hand_out_each_ticket_once(void) {
  int one = 1, zero = 0, name = me + 1, ticket, holder, tickets, winners;
  MPI_Win_lock_all(0, win);
  MPI_Fetch_and_op(&one, &ticket, MPI_INT, 1, at(1, 0), MPI_SUM, win);
  MPI_Compare_and_swap(&name, &zero, &holder, MPI_INT, 1, at(1, 1), win);
  MPI_Win_unlock_all(win);
  MPI_Allreduce((int[]){1 << ticket}, &tickets, 1, MPI_INT, MPI_SUM, WORLD);
  MPI_Allreduce((int[]){holder == 0}, &winners, 1, MPI_INT, MPI_SUM, WORLD);
  CHECK(tickets == (1 << ranks) - 1 && winners == 1);
}

static void requests_bring_their_results_in_order(void) {
  int five = 5, three = 3, before, after;
  MPI_Request requests[3];
  MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
  MPI_Raccumulate(&five, 1, MPI_INT, next, at(next, 2), 1, MPI_INT, MPI_REPLACE, win, requests);
  MPI_Rget_accumulate(&three, 1, MPI_INT, &before, 1, MPI_INT, next, at(next, 2), 1, MPI_INT,
                      MPI_PROD, win, requests + 1);
  MPI_Rget_accumulate(NULL, 0, MPI_DATATYPE_NULL, &after, 1, MPI_INT, next, at(next, 2), 1, MPI_INT,
                      MPI_NO_OP, win, requests + 2);
  for (int i = 0; i < 3; i++)
    MPI_Wait(requests + i, MPI_STATUS_IGNORE);
  CHECK(before == 5 && after == 15);
  MPI_Win_unlock(next, win);
}

static void a_token_passes_ranks_that_watch_their_own_memory(void) {
  MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
  while (me > 0 && cells[0] == 0)
    MPI_Win_sync(win);
  int token = cells[0] + 1;
  MPI_Accumulate(&token, 1, MPI_INT, next, at(next, 0), 1, MPI_INT, MPI_REPLACE, win);
  MPI_Win_flush(next, win);
  while (cells[0] == 0)
    MPI_Win_sync(win);
  CHECK(cells[0] == (me == 0 ? ranks : me));
  MPI_Win_unlock_all(win);
}

static void shared_parts_are_plain_memory_end_to_end(void) {
  int *mine, *first, found_unit;
  MPI_Aint size;
  MPI_Win_allocate_shared(me * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &mine, &win);
  MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &found_unit, &first);
  CHECK(size == sizeof(int) && found_unit == sizeof(int));
  int *nothing;
  MPI_Win_shared_query(win, 0, &size, &found_unit, &nothing);
  CHECK(size == 0 && nothing == NULL && (MPI_Aint)first % 64 == 0);
  for (int i = 0; i < me; i++)
    mine[i] = me;
  MPI_Win_fence(0, win);
  for (int rank = 1; rank < ranks; rank++)
    CHECK(first[rank * (rank - 1) / 2] == rank);
  MPI_Win_free(&win);
}

/* More than the engine keeps for a target that has yet to reach its fence. */
static void a_flood_of_accumulations_stays_in_order(void) {
  open_window(MPI_WIN_FLAVOR_ALLOCATE);
  clear();
  static int numbers[20000];
  MPI_Win_fence(0, win);
  for (int i = 0; me == 1 && i < 20000; i++) {
    numbers[i] = i;
    MPI_Accumulate(numbers + i, 1, MPI_INT, 0, 0, 1, MPI_INT, i % 2 ? MPI_SUM : MPI_REPLACE, win);
  }
  MPI_Win_fence(0, win);
  CHECK(me > 0 || cells[0] == 19998 + 19999);
  MPI_Win_free(&win);
}

static void mistakes_have_their_classes(int flavour) {
  open_window(flavour);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  double real = 0;
  FAILS(MPI_Put(&me, 1, MPI_INT, next, at(next, 0), 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
  FAILS(MPI_Win_unlock(next, win), MPI_ERR_RMA_SYNC);
  FAILS(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
  FAILS(MPI_Win_lock(0, next, 0, win), MPI_ERR_LOCKTYPE);
  FAILS(MPI_Win_fence(1, win), MPI_ERR_ASSERT);
  MPI_Win_fence(0, win);
  MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
  FAILS(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
  FAILS(MPI_Put(&me, 1, MPI_INT, ranks, 0, 1, MPI_INT, win), MPI_ERR_RANK);
  FAILS(MPI_Compare_and_swap(&real, &real, &real, MPI_DOUBLE, next, 0, win), MPI_ERR_TYPE);
  FAILS(MPI_Accumulate(&real, 1, MPI_DOUBLE, next, 0, 1, MPI_DOUBLE, MPI_BOR, win), MPI_ERR_OP);
  int past_the_end = MPI_Get(&real, 1, MPI_DOUBLE, next, at(next, CELLS - 1), 1, MPI_DOUBLE, win);
  int unlocked = MPI_Win_unlock(next, win);
  FAILS(flavour == MPI_WIN_FLAVOR_DYNAMIC ? unlocked : past_the_end, MPI_ERR_RMA_RANGE);
  FAILS(MPI_Put(&me, 1, MPI_INT, next, at(next, 0), 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
  FAILS(MPI_Win_attach(win, global_cells + 1, 4),
        flavour == MPI_WIN_FLAVOR_DYNAMIC ? MPI_ERR_RMA_ATTACH : MPI_ERR_RMA_FLAVOR);
  MPI_Win_free(&win);
}

int main(void) {
  begin();
  next = (me + 1) % ranks;
  previous = (me + ranks - 1) % ranks;
  void (*tests[])(void) = {
      fences_complete_strided_puts_and_gets,
      a_put_waits_for_a_late_post,
      an_exclusive_lock_guards_a_counter_while_its_owner_is_blocked,
      atomics_hand_out_each_ticket_once,
      requests_bring_their_results_in_order,
      a_token_passes_ranks_that_watch_their_own_memory,
  };
  for (int flavour = MPI_WIN_FLAVOR_CREATE; flavour <= MPI_WIN_FLAVOR_SHARED; flavour++) {
    open_window(flavour);
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
      clear();
      tests[i]();
    }
    MPI_Win_free(&win);
  }
  shared_parts_are_plain_memory_end_to_end();
  a_flood_of_accumulations_stays_in_order();
  mistakes_have_their_classes(MPI_WIN_FLAVOR_CREATE);
  mistakes_have_their_classes(MPI_WIN_FLAVOR_DYNAMIC);
  return end();
}
