/* Uses of MPI that traces and timelines are apt to get wrong. The argument picks one. Four ranks. */
#include <mpi.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { N = 100000, TAG = 7 };
#define WORLD MPI_COMM_WORLD
#define CASE(name) if (strcmp(argv[1], name) == 0)

static double out[4 * N], in[4 * N];
static int rank;
static MPI_Request requests[2];
static MPI_Status status;

static void send_to(int peer, int tag) { MPI_Send(out, N, MPI_DOUBLE, peer, tag, WORLD); }

static void receive_from(int peer, int tag) {
    MPI_Recv(in, N, MPI_DOUBLE, peer, tag, WORLD, MPI_STATUS_IGNORE);
}

static void expect(int slot, int peer) {
    MPI_Irecv(in + slot * N, N, MPI_DOUBLE, peer, TAG, WORLD, &requests[slot]);
}

/* Rank 0 is to hear from rank 2 at once, and from rank 1 a second later. */
static int expect_two(void) {
    if (rank == 0) expect(0, 1), expect(1, 2);
    if (rank == 1) sleep(1);
    if (rank == 1 || rank == 2) send_to(0, TAG);
    return rank == 0;
}

/* The even ranks and the odd ones, each backwards. */
static MPI_Comm halves(void) {
    MPI_Comm half;
    MPI_Comm_split(WORLD, rank % 2, -rank, &half);
    return half;
}

static void point_to_point(char **argv) {
    int index, flag = 0, count, indexes[2];
    CASE("derived") {
        MPI_Datatype type;
        MPI_Type_vector(N / 2, 1, 2, MPI_DOUBLE, &type);
        MPI_Type_commit(&type);
        if (rank == 0) MPI_Send(out, 2, type, 1, TAG, WORLD);
        if (rank == 1) MPI_Recv(in, 2, type, 0, TAG, WORLD, &status);
    }
    CASE("same-tag-on-two-communicators") {
        MPI_Comm half = halves();
        if (rank == 0) MPI_Isend(out, N, MPI_DOUBLE, 0, TAG, half, requests), MPI_Send(out, 1, MPI_INT, 2, TAG, WORLD);
        if (rank == 0) MPI_Wait(requests, &status);
        if (rank == 2) MPI_Recv(in, 1, MPI_INT, 0, TAG, WORLD, &status), sleep(1);
        if (rank == 2) MPI_Recv(in, N, MPI_DOUBLE, 1, TAG, half, &status);
    }
    CASE("waitsome") for (int left = 2 * expect_two(); left > 0; left -= count) {
        MPI_Waitsome(2, requests, &count, indexes, MPI_STATUSES_IGNORE);
        sleep(1);
    }
    CASE("waitany") for (int left = 3 * expect_two(); left > 0; left--)
        MPI_Waitany(2, requests, &index, &status);
    CASE("testany") for (int left = 2 * expect_two(); left > 0; left -= flag)
        MPI_Testany(2, requests, &index, &flag, &status);
    CASE("testsome") for (int left = 2 * expect_two(); left > 0; left -= count)
        MPI_Testsome(2, requests, &count, indexes, MPI_STATUSES_IGNORE);
    CASE("testall") for (flag = !expect_two(); !flag;)
        MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
    CASE("waitall-on-part") if (expect_two()) {
        MPI_Waitall(1, requests + 1, MPI_STATUSES_IGNORE), sleep(2), MPI_Wait(requests, &status);
    }
    CASE("test-then-wait") {
        if (rank == 0) expect(0, 1), sleep(1), MPI_Test(requests, &flag, &status);
        if (rank == 0) expect(0, 1), MPI_Wait(requests, &status), sleep(1);
        if (rank == 1) send_to(0, TAG), sleep(2), send_to(0, TAG);
    }
    CASE("sleeps") sleep(1), usleep(2500), nanosleep(&(struct timespec){0, 123456789}, NULL);
    CASE("sendrecv-with-tags") {
        if (rank == 0) MPI_Sendrecv(out, N, MPI_DOUBLE, 1, 3, in, N, MPI_DOUBLE, 1, 4, WORLD, &status);
        if (rank == 1) receive_from(0, 3), send_to(0, 4);
    }
    CASE("halo-edge") {
        int to = rank < 3 ? rank + 1 : MPI_PROC_NULL, from = rank > 0 ? rank - 1 : MPI_PROC_NULL;
        MPI_Sendrecv(out, N, MPI_DOUBLE, to, 0, in, N, MPI_DOUBLE, from, 0, WORLD, &status);
    }
    CASE("wildcards") {
        if (rank == 0) expect(1, MPI_ANY_SOURCE), receive_from(MPI_ANY_SOURCE, MPI_ANY_TAG);
        if (rank == 0) MPI_Wait(requests + 1, MPI_STATUS_IGNORE);
        if (rank >= 2) sleep(4 - rank), send_to(0, TAG);
    }
    CASE("null-peer") {
        send_to(MPI_PROC_NULL, TAG), expect(0, MPI_PROC_NULL), sleep(1);
        MPI_Isend(out, N, MPI_DOUBLE, MPI_PROC_NULL, TAG, WORLD, requests + 1);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    CASE("cancel") {
        if (rank == 0) expect(0, 1), MPI_Cancel(requests), MPI_Wait(requests, &status), receive_from(1, TAG);
        if (rank == 1) sleep(1), send_to(0, TAG);
    }
    CASE("probe") {
        if (rank == 0) MPI_Probe(MPI_ANY_SOURCE, TAG, WORLD, &status), receive_from(1, TAG);
        if (rank == 1) sleep(1), send_to(0, TAG);
    }
    CASE("send-modes") {
        MPI_Buffer_attach(out + N, 3 * N * sizeof *out);
        if (rank == 0) MPI_Ssend(out, 1, MPI_DOUBLE, 1, TAG, WORLD), MPI_Bsend(out, N, MPI_DOUBLE, 1, TAG, WORLD);
        if (rank == 1) sleep(1), receive_from(0, TAG), receive_from(0, TAG);
    }
    CASE("persistent") if (rank < 2) {
        MPI_Send_init(out, N, MPI_DOUBLE, !rank, TAG, WORLD, requests);
        MPI_Recv_init(in, N, MPI_DOUBLE, !rank, TAG, WORLD, requests + 1);
        for (int i = 0; i < 2; i++) MPI_Startall(2, requests), MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    CASE("rejected") {
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        send_to(99, TAG), MPI_Bcast(in, -1, MPI_INT, 0, WORLD), sleep(1);
    }
    CASE("crash") {
        if (expect_two()) MPI_Wait(requests + 1, &status), *(volatile int *)NULL = 0;
        MPI_Barrier(WORLD);
    }
}

static void collectives(char **argv) {
    int counts[] = {1000, 0, 3000, 4000}, at[] = {0, N, 2 * N, 3 * N}, pairs[4];
    MPI_Datatype type = MPI_DOUBLE;
    CASE("split-collective") MPI_Bcast(in, N, type, 0, halves());
    CASE("vector-on-some") {
        MPI_Comm half = halves();
        if (rank % 2) MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts + 2, at, type, half);
    }
    CASE("reduce-scatter-block") MPI_Reduce_scatter_block(out, in, N, type, MPI_SUM, WORLD);
    CASE("gather-without-count") MPI_Gather(out, N, type, in, rank == 1 ? N : 0, type, 1, WORLD);
    CASE("non-blocking") MPI_Iallreduce(out, in, N, type, MPI_SUM, WORLD, requests), MPI_Wait(requests, &status);
    CASE("classic") {
        for (int i = 0; i < 4; i++) pairs[i] = 100 * (i + rank);
        smpi_execute_flops(1e6 * rank), MPI_Wtime(), smpi_execute_flops(0.1 + 0.2);
        MPI_Barrier(WORLD);
        MPI_Bcast(in, 10, type, 1, WORLD);
        MPI_Reduce(out, in, 20, type, MPI_SUM, 2, WORLD);
        MPI_Allreduce(MPI_IN_PLACE, in, 30, type, MPI_SUM, WORLD);
        MPI_Scan(out, in, 40, type, MPI_SUM, WORLD);
        MPI_Exscan(out, in, 50, type, MPI_SUM, WORLD);
        MPI_Gather(rank == 3 ? MPI_IN_PLACE : out, rank == 3 ? 0 : 60, type, in, 60, type, 3, WORLD);
        MPI_Scatter(out, 70, type, in, 70, type, 0, WORLD);
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 80, type, WORLD);
        MPI_Alltoall(out, 90, type, in, 90, type, WORLD);
        MPI_Gatherv(out, counts[rank], type, in, counts, at, type, 1, WORLD);
        MPI_Scatterv(out, counts, at, type, in, counts[rank], type, 2, WORLD);
        MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, at, type, WORLD);
        MPI_Alltoallv(out, pairs, at, type, in, pairs, at, type, WORLD);
        MPI_Reduce_scatter(out, in, counts, type, MPI_SUM, WORLD);
    }
    CASE("one-sided") {
        MPI_Win win;
        MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, WORLD, &win);
        MPI_Win_fence(0, win);
        if (rank == 0) MPI_Put(out, N, type, 1, 0, N, type, win), MPI_Get(out + N, 5, type, 2, 0, 5, type, win);
        MPI_Win_fence(0, win);
        MPI_Win_free(&win);
    }
    CASE("file") {
        MPI_File file;
        MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
        MPI_File_write_at_all(file, rank * N * sizeof *out, out, N, type, &status);
        MPI_File_close(&file);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    point_to_point(argv);
    collectives(argv);
    return MPI_Finalize();
}
