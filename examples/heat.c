/* Heat spreads from one hot cell over a square plate whose edges wrap around. Each rank holds a
 * band of rows, and swaps its border rows with its neighbours at every step.
 *
 * Usage: heat [SIDE [STEPS]] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* Rows 1 to `rows` are this rank's. Rows 0 and `rows + 1` copy its neighbours' borders. */
static void swap_borders(int rows, int side, double band[][side], int above, int below) {
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Irecv(band[0], side, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(band[rows + 1], side, MPI_DOUBLE, below, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(band[rows], side, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(band[1], side, MPI_DOUBLE, above, 1, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, statuses);
}

/* Returns the heat in the new band. */
static double spread(int rows, int side, double old[][side], double new[][side]) {
    double heat = 0;
    for (int y = 1; y <= rows; y++) {
        for (int x = 0; x < side; x++) {
            double left = old[y][x > 0 ? x - 1 : side - 1];
            double right = old[y][x < side - 1 ? x + 1 : 0];
            new[y][x] = 0.2 * (old[y][x] + left + right + old[y - 1][x] + old[y + 1][x]);
            heat += new[y][x];
        }
    }
    return heat;
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int side = argc > 1 ? atoi(argv[1]) : 1024, steps = argc > 2 ? atoi(argv[2]) : 50;
    if (side < size) {
        if (rank == 0) fprintf(stderr, "heat: %d ranks need a side of at least as many\n", size);
        MPI_Finalize();
        return 2;
    }

    int rows = side / size + (rank < side % size);
    double(*bands)[rows + 2][side] = calloc(2, sizeof *bands);
    if (bands == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
    if (rank == 0) bands[0][1][0] = 1000;

    double total = 0, start = MPI_Wtime();
    for (int step = 0; step < steps; step++) {
        swap_borders(rows, side, bands[step % 2], (rank + size - 1) % size, (rank + 1) % size);
        double heat = spread(rows, side, bands[step % 2], bands[1 - step % 2]);
        MPI_Allreduce(&heat, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("%d steps took %.6f s; the plate holds %.3f\n", steps, MPI_Wtime() - start, total);
    free(bands);
    MPI_Finalize();
    return 0;
}
