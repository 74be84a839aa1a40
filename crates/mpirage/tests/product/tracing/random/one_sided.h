/* Phases of windows and files. */

/* Only passive-target epochs allow the calls that give a request. */
static void reach(MPI_Win win, int target, int n, int is_passive) {
    MPI_Datatype type = MPI_INT;
    MPI_Request request = MPI_REQUEST_NULL;
    switch (draw_alone(is_passive ? 10 : 6)) {
    case 0: MPI_Put(out, n, type, target, 0, n, type, win); break;
    case 1: MPI_Get(in, n, type, target, 0, n, type, win); break;
    case 2: MPI_Accumulate(out, n, type, target, 0, n, type, MPI_SUM, win); break;
    case 3: MPI_Get_accumulate(out, n, type, in, n, type, target, 0, n, type, MPI_SUM, win); break;
    case 4: MPI_Fetch_and_op(out, in, type, target, 0, MPI_SUM, win); break;
    case 5: MPI_Compare_and_swap(out, out, in, type, target, 0, win); break;
    case 6: MPI_Rput(out, n, type, target, 0, n, type, win, &request); break;
    case 7: MPI_Rget(in, n, type, target, 0, n, type, win, &request); break;
    case 8: MPI_Raccumulate(out, n, type, target, 0, n, type, MPI_SUM, win, &request); break;
    case 9: MPI_Rget_accumulate(out, n, type, in, n, type, target, 0, n, type, MPI_SUM, win, &request);
    }
    if (request != MPI_REQUEST_NULL) complete(1, &request, NULL);
}

static void expose_in_turn(Team team, MPI_Win win, int target, int n) {
    MPI_Group origin = part_of(team, team.previous, team.previous + 1, 0);
    MPI_Group exposed = part_of(team, team.next, team.next + 1, 0);
    MPI_Win_post(origin, 0, win);
    MPI_Win_start(exposed, 0, win);
    reach(win, target, n, 0);
    MPI_Win_complete(win);
    int done = 0;
    for (int polls = 30 * draw_alone(2); polls > 0 && !done; polls--) MPI_Win_test(win, &done);
    if (!done) MPI_Win_wait(win);
}

/* All ranks compete for the lock of rank 0. */
static void lock(MPI_Win win, int target, int n) {
    int all = draw_alone(3) == 0, locally = draw_alone(2);
    work();
    if (all) MPI_Win_lock_all(0, win);
    else MPI_Win_lock(draw_alone(2) ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, win);
    reach(win, target, n, 1);
    if (all) (locally ? MPI_Win_flush_local_all : MPI_Win_flush_all)(win);
    else (locally ? MPI_Win_flush_local : MPI_Win_flush)(0, win);
    MPI_Win_sync(win);
    if (all) MPI_Win_unlock_all(win);
    else MPI_Win_unlock(0, win);
}

static void window(Team team) {
    static char memory[ROOM];
    int n = draw_count(), flavour = draw(4);
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Win win;
    void *base;
    switch (flavour) {
    case 0: MPI_Win_create(memory, ROOM, 1, MPI_INFO_NULL, team.comm, &win); break;
    case 1: MPI_Win_allocate(ROOM, 1, MPI_INFO_NULL, team.comm, &base, &win); break;
    case 2: MPI_Win_create_dynamic(MPI_INFO_NULL, team.comm, &win); break;
    case 3:
        MPI_Comm_split_type(team.comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
        team = team_of(host);
        MPI_Win_allocate_shared(ROOM, 1, MPI_INFO_NULL, host, &base, &win);
    }
    /* The dynamic window has no memory. */
    int next = flavour == 2 ? MPI_PROC_NULL : team.next, first = flavour == 2 ? MPI_PROC_NULL : 0;
    switch (draw(4)) {
    case 0: MPI_Win_fence(0, win), reach(win, next, n, 0), MPI_Win_fence(MPI_MODE_NOSUCCEED, win); break;
    case 1: expose_in_turn(team, win, next, n); break;
    default: lock(win, first, n), lock(win, first, n);
    }
    MPI_Win_free(&win);
    if (host != MPI_COMM_NULL) MPI_Comm_free(&host);
}

/* Reads or writes in one of all possible ways. */
#define ANY_ACCESS(verb)                                                                           \
    switch (draw(14)) {                                                                            \
    case 0: MPI_File_##verb(f, in, n, MPI_INT, &status); break;                                    \
    case 1: MPI_File_##verb##_at(f, 8, in, n, MPI_INT, &status); break;                            \
    case 2: MPI_File_##verb##_shared(f, in, n, MPI_INT, &status); break;                           \
    case 3: MPI_File_##verb##_all(f, in, n, MPI_INT, &status); break;                              \
    case 4: MPI_File_##verb##_at_all(f, 8, in, n, MPI_INT, &status); break;                        \
    case 5: MPI_File_##verb##_ordered(f, in, n, MPI_INT, &status); break;                          \
    case 6: MPI_File_i##verb(f, in, n, MPI_INT, &request); break;                                  \
    case 7: MPI_File_i##verb##_at(f, 8, in, n, MPI_INT, &request); break;                          \
    case 8: MPI_File_i##verb##_shared(f, in, n, MPI_INT, &request); break;                         \
    case 9: MPI_File_i##verb##_all(f, in, n, MPI_INT, &request); break;                            \
    case 10: MPI_File_i##verb##_at_all(f, 8, in, n, MPI_INT, &request); break;                     \
    case 11:                                                                                       \
        MPI_File_##verb##_all_begin(f, in, n, MPI_INT);                                            \
        MPI_File_##verb##_all_end(f, in, &status);                                                 \
        break;                                                                                     \
    case 12:                                                                                       \
        MPI_File_##verb##_at_all_begin(f, 8, in, n, MPI_INT);                                      \
        MPI_File_##verb##_at_all_end(f, in, &status);                                              \
        break;                                                                                     \
    case 13:                                                                                       \
        MPI_File_##verb##_ordered_begin(f, in, n, MPI_INT);                                        \
        MPI_File_##verb##_ordered_end(f, in, &status);                                             \
    }                                                                                              \
    if (request != MPI_REQUEST_NULL) complete(1, &request, NULL)

static void file(Team team) {
    int n = draw_count();
    MPI_File f;
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_File_open(team.comm, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &f);
    for (int round = 0; round < 2; round++) {
        ANY_ACCESS(write);
        switch (draw(6)) {
        case 0: MPI_File_set_view(f, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL); break;
        case 1: MPI_File_set_size(f, ROOM); break;
        case 2: MPI_File_preallocate(f, ROOM); break;
        case 3: MPI_File_set_atomicity(f, 1); break;
        case 4: MPI_File_seek_shared(f, 0, MPI_SEEK_SET); break;
        case 5: MPI_File_sync(f);
        }
        ANY_ACCESS(read);
    }
    MPI_File_close(&f);
}
