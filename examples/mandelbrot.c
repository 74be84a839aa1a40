/* Draws the frames of a flight towards the Mandelbrot set. The ranks share the rows of each frame,
 * agree on its brightness, and send their rows to rank 0. The tutorial tunes this program.
 *
 * Usage: mandelbrot [bands|turns]
 * With `bands`, each rank draws adjacent rows. With `turns`, the ranks take one row each in turn. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 1024, FRAMES = 5, MOST_STEPS = 200 };

/* Fills a row with the number of steps that each point takes to escape, and returns their sum. */
static double draw_row(float *pixels, int row, double width) {
    double sum = 0, y0 = (row / (double)SIDE - 0.5) * width;
    for (int column = 0; column < SIDE; column++) {
        double x0 = (column / (double)SIDE - 0.5) * width - 0.6, x = 0, y = 0;
        int steps = 0;
        for (; steps < MOST_STEPS && x * x + y * y < 4; steps++) {
            double next = x * x - y * y + x0;
            y = 2 * x * y + y0;
            x = next;
        }
        sum += pixels[column] = steps;
    }
    return sum;
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (SIDE % size != 0) {
        if (rank == 0) fprintf(stderr, "mandelbrot: the rank count must divide %d\n", SIDE);
        MPI_Finalize();
        return 2;
    }
    int in_turns = argc > 1 && strcmp(argv[1], "turns") == 0;
    int rows = SIDE / size, count = rows * SIDE;
    float *mine = malloc(count * sizeof *mine);
    float *frame = rank == 0 ? malloc(SIDE * SIDE * sizeof *frame) : NULL;

    double width = 4, mean = 0;
    for (int number = 0; number < FRAMES; number++, width *= 0.88) {
        double sum = 0;
        for (int i = 0; i < rows; i++) {
            int row = in_turns ? i * size + rank : rank * rows + i;
            sum += draw_row(mine + i * SIDE, row, width) / (SIDE * SIDE);
        }
        MPI_Allreduce(&sum, &mean, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        for (int i = 0; i < count; i++) mine[i] /= mean;
        MPI_Gather(mine, count, MPI_FLOAT, frame, count, MPI_FLOAT, 0, MPI_COMM_WORLD);
    }
    if (rank == 0) printf("%d frames; the last has %.2f steps a point\n", FRAMES, mean);
    free(mine);
    free(frame);
    MPI_Finalize();
    return 0;
}
