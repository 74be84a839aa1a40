/* Phases of collectives. */

/* Calls the blocking, the non-blocking or the persistent form. */
#define ANY_FORM(Name, name, ...)                                                                  \
    do {                                                                                           \
        MPI_Request request;                                                                       \
        switch (draw(3)) {                                                                         \
        case 0: MPI_##Name(__VA_ARGS__); break;                                                    \
        case 1: MPI_I##name(__VA_ARGS__, &request), work(), complete(1, &request, NULL); break;    \
        case 2: MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &request), repeat(&request); break;  \
        }                                                                                          \
    } while (0)

static void keep_second(void *first, void *second, int *count, MPI_Datatype *type) {
    (void)first, (void)second, (void)count, (void)type;
}

static void reduction(Team team, int count, const int *counts, int root, int in_place) {
    int is_own = draw(2);
    MPI_Op op = MPI_MAX;
    MPI_Comm comm = team.comm;
    MPI_Datatype type = types[draw(is_own ? TYPES : 2)];
    if (is_own) MPI_Op_create(keep_second, draw(2), &op);
    void *from = in_place ? MPI_IN_PLACE : out, *to_root = team.rank == root ? from : out;
    switch (draw(6)) {
    case 0: ANY_FORM(Reduce, reduce, to_root, in, count, type, op, root, comm); break;
    case 1: ANY_FORM(Allreduce, allreduce, from, in, count, type, op, comm); break;
    case 2: ANY_FORM(Scan, scan, from, in, count, type, op, comm); break;
    case 3: ANY_FORM(Exscan, exscan, from, in, count, type, op, comm); break;
    case 4: ANY_FORM(Reduce_scatter, reduce_scatter, from, in, counts, type, op, comm); break;
    case 5: ANY_FORM(Reduce_scatter_block, reduce_scatter_block, from, in, count, type, op, comm);
    }
    if (is_own) MPI_Op_free(&op);
}

static void any_collective(Team team) {
    int n = draw_count(), root = draw(MOST_RANKS) % team.size, in_place = draw(2);
    int each[MOST_RANKS], pairs[MOST_RANKS], at[MOST_RANKS], bytes_at[MOST_RANKS];
    MPI_Datatype type = types[draw(TYPES)], all[MOST_RANKS];
    MPI_Comm comm = team.comm;
    for (int i = 0; i < team.size; i++) {
        each[i] = n * (i % 3) / 2, pairs[i] = n * ((i + team.rank) % 3) / 2;
        at[i] = i * n, bytes_at[i] = i * ROOM, all[i] = types[(i + team.rank) % TYPES];
    }
    int mine = each[team.rank], kind = draw(17);
    void *from = in_place ? MPI_IN_PLACE : out, *to_root = team.rank == root ? from : out;
    void *from_root = in_place && team.rank == root ? MPI_IN_PLACE : in;
    switch (kind) {
    case 0: ANY_FORM(Barrier, barrier, comm); break;
    case 1: ANY_FORM(Bcast, bcast, in, n, type, root, comm); break;
    case 2: ANY_FORM(Gather, gather, to_root, n, type, in, n, type, root, comm); break;
    case 3: ANY_FORM(Gatherv, gatherv, to_root, mine, type, in, each, at, type, root, comm); break;
    case 4: ANY_FORM(Scatter, scatter, out, n, type, from_root, n, type, root, comm); break;
    case 5: ANY_FORM(Scatterv, scatterv, out, each, at, type, from_root, mine, type, root, comm); break;
    case 6: ANY_FORM(Allgather, allgather, from, n, type, in, n, type, comm); break;
    case 7: ANY_FORM(Allgatherv, allgatherv, from, mine, type, in, each, at, type, comm); break;
    case 8: ANY_FORM(Alltoall, alltoall, from, n, type, in, n, type, comm); break;
    case 9: ANY_FORM(Alltoallv, alltoallv, from, pairs, at, type, in, pairs, at, type, comm); break;
    case 10: ANY_FORM(Alltoallw, alltoallw, from, pairs, bytes_at, all, in, pairs, bytes_at, all, comm); break;
    default: reduction(team, n, each, root, in_place);
    }
}

static void collective(Team team) {
    for (int call = 0; call < 2; call++) any_collective(team);
}

static void neighbours(Team team) {
    int periodic = draw(2), one = 1, degree = 1, ends[MOST_RANKS], edges[2 * MOST_RANKS];
    MPI_Comm comm;
    for (int i = 0; i < team.size; i++) {
        ends[i] = 2 * (i + 1);
        edges[2 * i] = (i + 1) % team.size, edges[2 * i + 1] = (i + team.size - 1) % team.size;
    }
    switch (draw(4)) {
    case 0: MPI_Cart_create(team.comm, 1, &team.size, &periodic, 0, &comm); break;
    case 1: MPI_Graph_create(team.comm, team.size, ends, edges, 0, &comm); break;
    case 2:
        MPI_Dist_graph_create_adjacent(team.comm, 1, &team.previous, &one, 1, &team.next, &one,
                                       MPI_INFO_NULL, 0, &comm);
        break;
    default:
        MPI_Dist_graph_create(team.comm, 1, &team.rank, &degree, &team.next, &one, MPI_INFO_NULL, 0, &comm);
    }
    int n = draw_count(), each[] = {n, n}, at[] = {0, n};
    MPI_Aint bytes_at[] = {0, ROOM};
    MPI_Datatype type = types[draw(TYPES)], all[] = {type, type};
    switch (draw(5)) {
    case 0: ANY_FORM(Neighbor_allgather, neighbor_allgather, out, n, type, in, n, type, comm); break;
    case 1: ANY_FORM(Neighbor_allgatherv, neighbor_allgatherv, out, n, type, in, each, at, type, comm); break;
    case 2: ANY_FORM(Neighbor_alltoall, neighbor_alltoall, out, n, type, in, n, type, comm); break;
    case 3: ANY_FORM(Neighbor_alltoallv, neighbor_alltoallv, out, each, at, type, in, each, at, type, comm); break;
    case 4: ANY_FORM(Neighbor_alltoallw, neighbor_alltoallw, out, each, bytes_at, all, in, each, bytes_at, all, comm);
    }
    MPI_Comm_free(&comm);
}
