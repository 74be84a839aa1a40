/* Groups, communicators and topologies, on six ranks, two to a host. */
#include "check.h"

static void groups_keep_their_order(void) {
  int odd_down[1][3] = {{5, 0, -2}}, low[] = {0, 1}, all[] = {0, 1, 2, 3}, found[4], result;
  MPI_Group world, odd, first, both, common;
  MPI_Comm_group(WORLD, &world);
  MPI_Group_range_incl(world, 1, odd_down, &odd);
  MPI_Group_incl(world, 2, low, &first);
  MPI_Group_union(odd, first, &both);
  MPI_Group_translate_ranks(both, 4, all, world, found);
  CHECK(found[0] == 5 && found[1] == 3 && found[2] == 1 && found[3] == 0);
  MPI_Group_difference(first, both, &common);
  MPI_Group_compare(common, MPI_GROUP_EMPTY, &result);
  CHECK(result == MPI_IDENT);
  MPI_Comm some;
  MPI_Comm_create(WORLD, odd, &some);
  CHECK(me % 2 ? rank_in(some) == (5 - me) / 2 : some == MPI_COMM_NULL);
}

static void two_sides_exchange(void) {
  int left = me < 2, sum, others[4], result;
  MPI_Comm side, inter, merged;
  MPI_Comm_split(WORLD, left, 0, &side);
  MPI_Intercomm_create(side, 0, WORLD, left ? 2 : 0, 9, &inter);
  MPI_Allreduce(&me, &sum, 1, MPI_INT, MPI_SUM, inter);
  CHECK(sum == (left ? 2 + 3 + 4 + 5 : 0 + 1));
  MPI_Allgather(&me, 1, MPI_INT, others, 1, MPI_INT, inter);
  CHECK(others[1] == (left ? 3 : 1));
  int value = me;
  MPI_Bcast(&value, 1, MPI_INT, left ? 1 : me == 3 ? MPI_ROOT : MPI_PROC_NULL, inter);
  CHECK(value == (left ? 3 : me));
  MPI_Intercomm_merge(inter, left, &merged);
  CHECK(rank_in(merged) == (me + 4) % 6);
  MPI_Comm_compare(merged, WORLD, &result);
  CHECK(result == MPI_SIMILAR);
  MPI_Comm_free(&inter);
  CHECK(inter == MPI_COMM_NULL);
}

static void a_grid_knows_its_neighbours(void) {
  int dims[2] = {0, 0}, periods[2] = {0, 1}, keep[2] = {1, 0}, up, down, beside = me ^ 1;
  int out[4] = {0, 1, 2, 3}, in[4] = {-1, -1, -1, -1};
  MPI_Comm grid, column;
  MPI_Dims_create(6, 2, dims);
  CHECK(dims[0] == 3 && dims[1] == 2);
  MPI_Cart_create(WORLD, 2, dims, periods, 0, &grid);
  MPI_Cart_shift(grid, 0, 1, &up, &down);
  CHECK(up == (me < 2 ? MPI_PROC_NULL : me - 2) && down == (me > 3 ? MPI_PROC_NULL : me + 2));
  MPI_Neighbor_allgather(&me, 1, MPI_INT, in, 1, MPI_INT, grid);
  CHECK(in[0] == (me < 2 ? -1 : up) && in[2] == beside && in[3] == beside);
  /* Both neighbours on the second axis are one rank: what it sends down arrives from above. */
  MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, grid);
  CHECK(in[1] == (me > 3 ? -1 : 0) && in[2] == 3 && in[3] == 2);
  MPI_Cart_sub(grid, keep, &column);
  CHECK(size_of(column) == 3 && rank_in(column) == me / 2);
  keep[0] = 0;
  MPI_Cart_sub(grid, keep, &column);
  CHECK(me == 0 ? size_of(column) == 1 : column == MPI_COMM_NULL);
}

static void ranks_split_by_what_they_share(void) {
  enum { MPICH_NEIGHBOURHOOD = 4 };
  char resource[32];
  int flag;
  MPI_Comm part;
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_HW_UNGUIDED, -me, info, &part);
  MPI_Info_get(info, "mpi_hw_resource_type", sizeof resource - 1, resource, &flag);
  CHECK(size_of(part) == 2 && rank_in(part) == 1 - me % 2 && flag);
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, info, &part);
  CHECK(size_of(part) == 2 && rank_in(part) == me % 2);
  MPI_Info_set(info, "nbhd_common_dirname", me < 5 ? "." : "missing");
  MPI_Comm_split_type(WORLD, MPICH_NEIGHBOURHOOD, 0, info, &part);
  CHECK(me < 5 ? size_of(part) == 5 : part == MPI_COMM_NULL);
}

static void edges_reach_the_ranks_that_they_join(void) {
  /* Rank 0 alone declares two edges from each rank to the next. */
  int sources[6], degrees[6], targets[12], weights[12], from[2], to[2], weight_in[2], weight_out[2];
  for (int i = 0; i < 12; i++)
    sources[i / 2] = i / 2, degrees[i / 2] = 2, targets[i] = (i / 2 + 1) % 6, weights[i] = i / 2;
  MPI_Comm graph;
  MPI_Dist_graph_create(WORLD, me ? 0 : 6, sources, degrees, targets, weights, MPI_INFO_NULL, 0, &graph);
  MPI_Dist_graph_neighbors(graph, 2, from, weight_in, 2, to, weight_out);
  CHECK(from[1] == (me + 5) % 6 && weight_in[0] == from[0] && to[0] == (me + 1) % 6);
  int out[2] = {me, me + 10}, in[2];
  MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, graph);
  CHECK(in[0] == from[0] && in[1] == from[0] + 10);
}

int main(void) {
  begin();
  groups_keep_their_order();
  two_sides_exchange();
  a_grid_knows_its_neighbours();
  ranks_split_by_what_they_share();
  edges_reach_the_ranks_that_they_join();
  return end();
}
