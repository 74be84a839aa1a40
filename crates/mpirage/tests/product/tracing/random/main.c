/* A random MPI program, drawn from the seed that is its argument.
 *
 * It is a sequence of phases. Each is valid on any platform and with any library, though the order
 * in which its messages arrive may change what the ranks do. */
#include "draw.h"

#include "collectives.h"
#include "communicators.h"
#include "one_sided.h"
#include "point_to_point.h"

enum { PHASES = 60 };

int main(int argc, char **argv) {
    static void (*const phases[])(Team) = {
        shift,      shift,     gather_by_wildcards, exchange,   persist,    partition, cancel,
        collective, collective, collective,         neighbours, neighbours, bridge,    window,
        file,
    };
    static char attached[16 * ROOM];
    MPI_Init(&argc, &argv);
    MPI_Buffer_attach(attached, sizeof attached);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    make_types();
    for (phase = 0; phase < PHASES; phase++) {
        common = (strtoull(argv[1], NULL, 10) * PHASES + phase) << 20;
        own = common + 1 + rank;
        MPI_Comm comm = draw(2) ? MPI_COMM_WORLD : derive(team_of(MPI_COMM_WORLD));
        work();
        if (comm != MPI_COMM_NULL) phases[draw(sizeof phases / sizeof *phases)](team_of(comm));
        if (comm != MPI_COMM_NULL && comm != MPI_COMM_WORLD) MPI_Comm_free(&comm);
    }
    return MPI_Finalize();
}
