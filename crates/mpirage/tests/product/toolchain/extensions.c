/* SimGrid's extensions. The first argument names a case; rank 0 prints its results. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GIGABYTE ((size_t)1 << 30)

static int rank, size;

static void work(long steps) {
    for (volatile long step = 0; step < steps; step++) {}
}

static void declare(void) {
    smpi_execute_flops(3e9);
    smpi_execute(0.5);
    smpi_execute_benched(0.25);
    SMPI_SAMPLE_FLOPS(1e9) { abort(); }
    SMPI_SAMPLE_DELAY(1) { abort(); }
}

static void unmeasured(void) {
    smpi_bench_end();
    work(200000000);
    smpi_bench_begin();
}

/* Prints how many iterations each loop runs over all ranks. */
static void sample(void) {
    int runs[3] = {0}, totals[3];
    SMPI_SAMPLE_LOCAL(int i = 0, i < 100, i++, 3, -1) { runs[0]++; }
    SMPI_SAMPLE_GLOBAL(int i = 0, i < 100, i++, 3, -1) { runs[1]++; }
    for (int round = 0; round < 4; round++)
        SMPI_SAMPLE_LOCAL_TAG(int i = 0, i < 100, i++, 5, -1, round % 2 ? "odd" : "even") { runs[2]++; }
    MPI_Reduce(runs, totals, 3, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("%d %d %d\n", totals[0], totals[1], totals[2]);
}

/* The samples are kept, so the second round costs three times the first, and runs nothing. */
static void extrapolate(void) {
    double dates[3];
    for (int round = 0; round < 2; round++) {
        dates[round] = MPI_Wtime();
        SMPI_SAMPLE_LOCAL(int i = 0, i < (round ? 30000 : 10000), i++, 2, -1) { work(1000000); }
    }
    dates[2] = MPI_Wtime();
    if (rank == 0) printf("%.1f\n", (dates[2] - dates[1]) / (dates[1] - dates[0]));
}

static void call_in_sample(void) {
    SMPI_SAMPLE_LOCAL(int i = 0, i < 9, i++, 2, -1) { MPI_Barrier(MPI_COMM_WORLD); }
}

static void touch(char *memory, size_t bytes) {
    for (size_t at = 0; at < bytes; at += 4096) memory[at] = 1;
}

/* In megabytes, page tables included. A page that is mapped many times counts once. */
static long real_memory(void) {
    long total = 0, kilobytes;
    char line[256];
    for (int which = 0; which < 2; which++) {
        FILE *file = fopen(which ? "/proc/self/status" : "/proc/self/smaps_rollup", "r");
        while (fgets(line, sizeof line, file))
            if (sscanf(line, which ? "VmPTE: %ld" : "Pss: %ld", &kilobytes) == 1) total += kilobytes;
        fclose(file);
    }
    return total / 1024;
}

static void communicate(char *memory) {
    int count, half = GIGABYTE / 2;
    MPI_Status status;
    if (rank % 512 == 0) touch(memory, GIGABYTE);
    MPI_Sendrecv(memory, half, MPI_BYTE, (rank + 1) % size, 0, memory + half, half, MPI_BYTE,
                 MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    MPI_Bcast(memory, half, MPI_BYTE, 0, MPI_COMM_WORLD);
    MPI_Reduce(memory, memory + half, half / 8, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("%d %s\n", count, real_memory() < 200 ? "small" : "large");
}

static void fold(void) {
    char *memory = SMPI_SHARED_MALLOC(GIGABYTE);
    communicate(memory);
    SMPI_SHARED_FREE(memory);
}

static void fold_malloc(void) {
    int *own = malloc(sizeof *own);
    char *memory = realloc(malloc(GIGABYTE / 2), GIGABYTE);
    *own = rank;
    communicate(memory);
    if (*own != rank) abort();
    free(memory);
    free(own);
}

/* Only rank 1 reduces folded memory, and only it has too little room. */
static void mix(void) {
    int own[4] = {0}, result[4], *memory = SMPI_SHARED_MALLOC(sizeof own), class;
    MPI_Allreduce(rank == 1 ? memory : own, result, 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (rank == 1) MPI_Send(memory, 4, MPI_INT, 0, 0, MPI_COMM_WORLD);
    if (rank != 0) return;
    MPI_Error_class(MPI_Recv(own, 3, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE), &class);
    printf("%s\n", class == MPI_ERR_TRUNCATE ? "truncated" : "whole");
}

static void by_place(void) {
    int *first = SMPI_SHARED_MALLOC(sizeof(int));
    int *second = SMPI_SHARED_MALLOC(sizeof(int));
    *first = 10 + rank, *second = 20 + rank;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) *first = 11, *second = 22;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) printf("%d %d\n", *first, *second);
}

static void partly(void) {
    size_t shared[] = {10, GIGABYTE / 2, GIGABYTE / 2 + 1, GIGABYTE};
    char *memory = SMPI_PARTIAL_SHARED_MALLOC(GIGABYTE, shared, 2);
    if (rank == 0) touch(memory, GIGABYTE);
    memory[9] = memory[GIGABYTE / 2] = 5 + rank;
    MPI_Barrier(MPI_COMM_WORLD);
    int own = memory[GIGABYTE / 2];
    MPI_Bcast(memory, 1 << 20, MPI_BYTE, 1, MPI_COMM_WORLD);
    if (rank == 0) printf("%d %d %s\n", own, memory[9], real_memory() < 200 ? "small" : "large");
    SMPI_SHARED_FREE(memory);
}

static void adjusted(void) {
    MPI_Barrier(MPI_COMM_SELF); /* from */
    work(30000000);
    MPI_Barrier(MPI_COMM_SELF); /* to */
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
#define CASE(name) if (!strcmp(argv[1], #name)) name();
    CASE(declare) CASE(unmeasured) CASE(sample) CASE(extrapolate) CASE(call_in_sample)
    CASE(fold) CASE(fold_malloc) CASE(mix) CASE(by_place) CASE(partly) CASE(adjusted)
    return MPI_Finalize();
}
