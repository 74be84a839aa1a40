/* Phases of sends and receives. Each has its own tag, and receives all that it sends. */

static void shift(Team team) {
    static int (*const sends[])(const void *, int, MPI_Datatype, int, int, MPI_Comm) = {
        MPI_Send, MPI_Ssend, MPI_Bsend, MPI_Rsend};
    static int (*const isends[])(const void *, int, MPI_Datatype, int, int, MPI_Comm,
                                 MPI_Request *) = {MPI_Isend, MPI_Issend, MPI_Ibsend, MPI_Irsend};
    int count = draw_count(), mode = draw(4), wildcard = draw(3), blocks = draw_alone(2);
    MPI_Datatype type = types[draw(TYPES)];
    MPI_Request requests[2];
    MPI_Irecv(in, count + 1, type, wildcard == 1 ? MPI_ANY_SOURCE : team.previous,
              wildcard == 2 ? MPI_ANY_TAG : phase, team.comm, &requests[0]);
    if (mode == 3) MPI_Barrier(team.comm);
    work();
    if (blocks) sends[mode](out, count, type, team.next, phase, team.comm);
    else isends[mode](out, count, type, team.next, phase, team.comm, &requests[1]);
    complete(2 - blocks, requests, NULL);
}

static MPI_Comm served;

static void answer(int index) { MPI_Send(out, index, MPI_INT, index + 1, phase, served); }

/* Rank 0 answers the others in the order in which it hears of them. */
static void gather_by_wildcards(Team team) {
    int count = draw_count(), way = draw(6), tag = draw(2) ? phase : MPI_ANY_TAG;
    served = team.comm;
    if (team.rank > 0) {
        work();
        MPI_Send(out, count, MPI_DOUBLE, 0, phase, served);
        MPI_Recv(in, team.size, MPI_INT, 0, phase, served, MPI_STATUS_IGNORE);
    } else if (way == 0) {
        MPI_Request requests[MOST_RANKS];
        for (int i = 0; i < team.size - 1; i++)
            MPI_Irecv(in + i * ROOM, count, MPI_DOUBLE, i + 1, tag, served, &requests[i]);
        complete(team.size - 1, requests, answer);
    }
    for (int left = team.size - 1; team.rank == 0 && way > 0 && left > 0; left--) {
        MPI_Status status = {.MPI_SOURCE = MPI_ANY_SOURCE};
        MPI_Message message;
        MPI_Request request;
        int found = 0;
        if (way == 2) MPI_Probe(MPI_ANY_SOURCE, tag, served, &status);
        while (way == 3 && !found) MPI_Iprobe(MPI_ANY_SOURCE, tag, served, &found, &status);
        if (way == 4) MPI_Mprobe(MPI_ANY_SOURCE, tag, served, &message, &status);
        while (way == 5 && !found) MPI_Improbe(MPI_ANY_SOURCE, tag, served, &found, &message, &status);
        if (way < 4) {
            MPI_Recv(in, count, MPI_DOUBLE, status.MPI_SOURCE, tag, served, &status);
        } else if (draw_alone(2)) {
            MPI_Mrecv(in, count, MPI_DOUBLE, &message, &status);
        } else {
            MPI_Imrecv(in, count, MPI_DOUBLE, &message, &request);
            complete(1, &request, NULL);
        }
        answer(status.MPI_SOURCE - 1);
    }
    MPI_Barrier(team.comm);
}

static void exchange(Team team) {
    int count = draw_count(), is_ring = draw(2), tag = draw_alone(2) ? phase : MPI_ANY_TAG;
    int to = is_ring || team.next > 0 ? team.next : MPI_PROC_NULL;
    int from = is_ring || team.rank > 0 ? team.previous : MPI_PROC_NULL;
    MPI_Datatype type = types[draw(TYPES)];
    MPI_Comm comm = team.comm;
    MPI_Status status;
    MPI_Request request;
    switch (draw_alone(4)) {
    case 0: MPI_Sendrecv(out, count, type, to, phase, in, count, type, from, tag, comm, &status); return;
    case 1: MPI_Sendrecv_replace(in, count, type, to, phase, from, tag, comm, &status); return;
    case 2: MPI_Isendrecv(out, count, type, to, phase, in, count, type, from, tag, comm, &request); break;
    case 3: MPI_Isendrecv_replace(in, count, type, to, phase, from, tag, comm, &request); break;
    }
    complete(1, &request, NULL);
}

static void persist(Team team) {
    static int (*const inits[])(const void *, int, MPI_Datatype, int, int, MPI_Comm,
                                MPI_Request *) = {MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init,
                                                  MPI_Rsend_init};
    int count = draw_count(), mode = draw(4), from = draw_alone(2) ? MPI_ANY_SOURCE : team.previous;
    MPI_Request requests[2];
    MPI_Recv_init(in, count, MPI_DOUBLE, from, phase, team.comm, &requests[0]);
    inits[mode](out, count, MPI_DOUBLE, team.next, phase, team.comm, &requests[1]);
    for (int round = 0; round < 3; round++) {
        if (mode == 3) MPI_Start(&requests[0]), MPI_Barrier(team.comm), MPI_Start(&requests[1]);
        else MPI_Startall(2, requests);
        work();
        complete(2, requests, NULL);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void partition(Team team) {
    int count = draw_count(), arrived = draw_alone(2);
    MPI_Request requests[2];
    MPI_Precv_init(in, 2, count, MPI_INT, team.previous, phase, team.comm, MPI_INFO_NULL, &requests[0]);
    MPI_Psend_init(out, 2, count, MPI_INT, team.next, phase, team.comm, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready(1, requests[1]);
    work();
    MPI_Pready(0, requests[1]);
    for (int polls = 0; polls < 30 && !arrived; polls++) MPI_Parrived(requests[0], 1, &arrived);
    complete(2, requests, NULL);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

/* Timing decides whether the cancel comes in time, and so whether a second receive is made. */
static void cancel(Team team) {
    int from = draw_alone(2) ? MPI_ANY_SOURCE : team.previous, cancelled;
    MPI_Request receive, send;
    MPI_Status status;
    MPI_Irecv(in, 5, MPI_INT, from, phase, team.comm, &receive);
    work();
    MPI_Isend(out, 5, MPI_INT, team.next, phase, team.comm, &send);
    MPI_Request_free(&send);
    work();
    MPI_Cancel(&receive);
    MPI_Wait(&receive, &status);
    MPI_Test_cancelled(&status, &cancelled);
    if (cancelled) MPI_Recv(in, 5, MPI_INT, from, phase, team.comm, &status);
}
