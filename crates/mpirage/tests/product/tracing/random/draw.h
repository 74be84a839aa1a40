/* Random choices, and what all phases use. */
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_RANKS = 8, ROOM = 1 << 17, TYPES = 5 };

/* All ranks of a phase draw the same numbers from `common`. */
static uint64_t common, own;
static int phase;
static char out[MOST_RANKS * ROOM], in[2 * MOST_RANKS * ROOM];
static MPI_Datatype types[TYPES];

static int draw_from(uint64_t *state, int end) {
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return (mixed >> 33) % end;
}

static int draw(int end) { return draw_from(&common, end); }

static int draw_alone(int end) { return draw_from(&own, end); }

typedef struct {
    MPI_Comm comm;
    int rank, size, next, previous;
} Team;

static Team team_of(MPI_Comm comm) {
    Team team = {.comm = comm};
    MPI_Comm_rank(comm, &team.rank);
    MPI_Comm_size(comm, &team.size);
    team.next = (team.rank + 1) % team.size;
    team.previous = (team.rank + team.size - 1) % team.size;
    return team;
}

static void make_types(void) {
    types[0] = MPI_INT, types[1] = MPI_DOUBLE, types[2] = MPI_BYTE, types[3] = MPI_DOUBLE_INT;
    MPI_Type_vector(2, 1, 3, MPI_INT, &types[4]);
    MPI_Type_commit(&types[4]);
}

/* On both sides of the libraries' thresholds. No type spans more than 16 bytes. */
static int draw_count(void) {
    static const int counts[] = {0, 1, 3, 40, 700, 3000, ROOM / 16 - 2};
    return counts[draw(sizeof counts / sizeof *counts)];
}

/* Makes the ranks drift apart. */
static void work(void) {
    switch (draw_alone(6)) {
    case 0: smpi_execute_flops(draw_alone(20000) / 3.0); break;
    case 1: usleep(draw_alone(40)); break;
    case 2: MPI_Wtime(); break;
    }
}

/* Completes the requests in one of all possible ways. `then` hears of each, in the order found. */
static void complete(int count, MPI_Request *requests, void (*then)(int index)) {
    int way = draw_alone(10), between = draw_alone(4), left = count, done[2 * MOST_RANKS] = {0};
    for (int turn = 0; left > 0; turn++) {
        int found = 0, flag = 0, indexes[2 * MOST_RANKS], one = indexes[0] = turn % count;
        switch (way) {
        case 0: found = 1, MPI_Wait(&requests[one], MPI_STATUS_IGNORE); break;
        case 1: flag = 1, MPI_Waitall(count, requests, MPI_STATUSES_IGNORE); break;
        case 2: found = 1, MPI_Waitany(count, requests, indexes, MPI_STATUS_IGNORE); break;
        case 3: MPI_Waitsome(count, requests, &found, indexes, MPI_STATUSES_IGNORE); break;
        case 4: MPI_Testall(count, requests, &flag, MPI_STATUSES_IGNORE); break;
        case 5: MPI_Testany(count, requests, indexes, &found, MPI_STATUS_IGNORE); break;
        case 6: MPI_Testsome(count, requests, &found, indexes, MPI_STATUSES_IGNORE); break;
        case 7:
            if (!done[one]) MPI_Request_get_status(requests[one], &found, MPI_STATUS_IGNORE);
            if (found) MPI_Wait(&requests[one], MPI_STATUS_IGNORE);
            break;
        default:
            if (!done[one]) MPI_Test(&requests[one], &found, MPI_STATUS_IGNORE);
        }
        for (; flag && found < count; found++) indexes[found] = found;
        for (int i = 0; i < found; i++, left--) {
            done[indexes[i]] = 1;
            if (then) then(indexes[i]);
        }
        if (between == 0) MPI_Wtime();
        if (between == 1) smpi_execute_flops(500);
        /* Some loops give up, which also keeps the timelines small. */
        if (way >= 4 && turn > 40 * count && left > 0) {
            for (one = 0; one < count; one++) {
                if (done[one]) continue;
                MPI_Wait(&requests[one], MPI_STATUS_IGNORE);
                if (then) then(one);
            }
            return;
        }
    }
}

/* Runs a persistent request a few times. */
static void repeat(MPI_Request *request) {
    for (int round = draw(2); round < 2; round++) {
        MPI_Start(request);
        work();
        complete(1, request, NULL);
    }
    MPI_Request_free(request);
}
