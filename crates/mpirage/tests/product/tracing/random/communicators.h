/* Every way of making a communicator. */

/* The ranks from `first` to `end - 1`, with the first and the last swapped if `shuffled`. */
static MPI_Group part_of(Team team, int first, int end, int shuffled) {
    int ranks[MOST_RANKS];
    MPI_Group whole, part;
    for (int i = first; i < end; i++) ranks[i - first] = i;
    if (shuffled) ranks[0] = end - 1, ranks[end - 1 - first] = first;
    MPI_Comm_group(team.comm, &whole);
    MPI_Group_incl(whole, end - first, ranks, &part);
    MPI_Group_free(&whole);
    return part;
}

/* Some ranks may get MPI_COMM_NULL. */
static MPI_Comm derive(Team team) {
    int first = draw(2), grid[] = {2, team.size / 2}, yes_no[] = {1, 0}, is_in = team.rank >= first;
    MPI_Group group = part_of(team, first, team.size, draw(2));
    MPI_Comm comm = MPI_COMM_NULL, old = team.comm, cart;
    MPI_Info info = MPI_INFO_NULL;
    MPI_Request request;
    switch (draw(10)) {
    case 0: MPI_Comm_dup(old, &comm); break;
    case 1: MPI_Comm_dup_with_info(old, info, &comm); break;
    case 2: MPI_Comm_idup(old, &comm, &request), complete(1, &request, NULL); break;
    case 3: MPI_Comm_idup_with_info(old, info, &comm, &request), complete(1, &request, NULL); break;
    case 4: MPI_Comm_create(old, group, &comm); break;
    case 5: MPI_Comm_split(old, is_in ? team.rank % 2 : MPI_UNDEFINED, -draw_alone(9), &comm); break;
    case 6: MPI_Comm_split_type(old, MPI_COMM_TYPE_SHARED, 0, info, &comm); break;
    case 7:
        if (is_in) MPI_Comm_create_group(old, group, phase, &comm);
        break;
    case 8:
        if (is_in) MPI_Comm_create_from_group(group, "part", info, MPI_ERRORS_ARE_FATAL, &comm);
        break;
    case 9:
        MPI_Cart_create(old, 2, grid, yes_no, 0, &cart);
        if (cart != MPI_COMM_NULL) MPI_Cart_sub(cart, yes_no, &comm), MPI_Comm_free(&cart);
    }
    MPI_Group_free(&group);
    return comm;
}

/* Makes an intercommunicator between two halves, and uses it. */
static void bridge(Team team) {
    if (team.size == 1) return;
    int half = team.size / 2, high = team.rank >= half, n = draw_count();
    MPI_Comm side, both, merged;
    if (draw(2)) {
        MPI_Comm_split(team.comm, high, 0, &side);
        MPI_Intercomm_create(side, 0, team.comm, high ? 0 : half, phase, &both);
        MPI_Comm_free(&side);
    } else {
        MPI_Group halves[] = {part_of(team, 0, half, 0), part_of(team, half, team.size, 0)};
        MPI_Intercomm_create_from_groups(halves[high], 0, halves[!high], 0, "halves", MPI_INFO_NULL,
                                         MPI_ERRORS_ARE_FATAL, &both);
    }
    int root = high ? 0 : team.rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
    switch (draw(6)) {
    case 0: ANY_FORM(Bcast, bcast, in, n, MPI_INT, root, both); break;
    case 1: ANY_FORM(Gather, gather, out, n, MPI_INT, in, n, MPI_INT, root, both); break;
    case 2: ANY_FORM(Scatter, scatter, out, n, MPI_INT, in, n, MPI_INT, root, both); break;
    case 3: ANY_FORM(Reduce, reduce, out, in, n, MPI_INT, MPI_SUM, root, both); break;
    case 4: ANY_FORM(Allreduce, allreduce, out, in, n, MPI_INT, MPI_SUM, both); break;
    case 5: ANY_FORM(Allgather, allgather, out, n + high, MPI_INT, in, n + !high, MPI_INT, both);
    }
    if (team.rank == 0) MPI_Recv(in, n, MPI_INT, MPI_ANY_SOURCE, 0, both, MPI_STATUS_IGNORE);
    if (team.rank == team.size - 1) MPI_Send(out, n, MPI_INT, 0, 0, both);
    MPI_Intercomm_merge(both, !high, &merged);
    any_collective(team_of(merged));
    MPI_Comm_free(&merged);
    MPI_Comm_free(&both);
}
