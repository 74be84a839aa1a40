/* Datatypes and operators. */
#include "../mpi/check.h"
#include <stddef.h>

static MPI_Datatype committed(MPI_Datatype type) {
  MPI_Type_commit(&type);
  return type;
}

static int has_shape(MPI_Datatype type, MPI_Count size, MPI_Count lower, MPI_Count extent) {
  MPI_Count found[3];
  MPI_Type_size_x(type, &found[0]);
  MPI_Type_get_extent_x(type, &found[1], &found[2]);
  return found[0] == size && found[1] == lower && found[2] == extent;
}

static void a_matrix_arrives_transposed(void) {
  int matrix[3][4], transposed[4][3];
  for (int i = 0; i < 12; i++)
    matrix[i / 4][i % 4] = 100 * me + i;
  MPI_Datatype column, narrow;
  MPI_Type_vector(3, 1, 4, MPI_INT, &column);
  MPI_Type_create_resized(column, 0, sizeof(int), &narrow);
  CHECK(has_shape(column, 12, 0, 36) && has_shape(narrow, 12, 0, 4));
  MPI_Type_free(&column);
  int from = (me + ranks - 1) % ranks;
  MPI_Sendrecv(matrix, 4, committed(narrow), (me + 1) % ranks, 0, transposed, 12, MPI_INT, from, 0,
               WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < 12; i++)
    CHECK(transposed[i % 4][i / 4] == 100 * from + i);
}

struct particle {
  double mass;
  char kind;
};

static MPI_Datatype particle_type(void) {
  MPI_Aint offsets[] = {offsetof(struct particle, mass), offsetof(struct particle, kind)};
  MPI_Datatype type;
  MPI_Type_create_struct(2, (int[]){1, 1}, offsets, (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &type);
  return committed(type);
}

static void a_partial_item_counts_in_elements(void) {
  MPI_Datatype type = particle_type();
  CHECK(has_shape(type, 9, 0, sizeof(struct particle)));
  struct particle in[2] = {{1.5, 'a'}, {2.5, 'b'}}, out[2] = {{0, 0}, {0, 'z'}};
  char packed[18];
  int position = 0, elements;
  MPI_Pack(in, 2, type, packed, sizeof packed, &position, WORLD);
  CHECK(position == 18);
  MPI_Status status;
  MPI_Sendrecv(packed, 17, MPI_PACKED, me, 0, out, 2, type, me, 0, WORLD, &status);
  MPI_Get_elements(&status, type, &elements);
  CHECK(elements == 3 && count_of(&status, type) == MPI_UNDEFINED);
  CHECK(out[0].kind == 'a' && out[1].mass == 2.5 && out[1].kind == 'z');
}

static void only_fields_that_exist_and_differ_bring_padding(void) {
  MPI_Datatype type, odd;
  MPI_Aint places[] = {0, 4, 8};
  MPI_Datatype fields[] = {MPI_SHORT, MPI_CHAR, MPI_DOUBLE};
  MPI_Type_create_struct(3, (int[]){1, 1, 0}, places, fields, &type);
  CHECK(has_shape(type, 3, 0, 6));
  MPI_Type_create_resized(MPI_INT, 0, 5, &odd);
  MPI_Type_create_struct(1, (int[]){1}, places, &odd, &type);
  CHECK(has_shape(type, 4, 0, 5));
  MPI_Type_vector(1, 0, 1, MPI_DOUBLE, &type);
  CHECK(has_shape(type, 0, 0, 0));
}

static void contents_outlive_their_handles(void) {
  MPI_Datatype inner, outer, part;
  MPI_Type_contiguous(3, MPI_SHORT, &inner);
  MPI_Type_create_hvector(2, 5, -64, inner, &outer);
  MPI_Type_free(&inner);
  int counts[3], combiner, integers[2];
  MPI_Aint stride;
  MPI_Type_get_envelope(outer, &counts[0], &counts[1], &counts[2], &combiner);
  CHECK(combiner == MPI_COMBINER_HVECTOR && counts[0] == 2 && counts[1] == 1 && counts[2] == 1);
  MPI_Type_get_contents(outer, 2, 1, 1, integers, &stride, &part);
  CHECK(integers[0] == 2 && integers[1] == 5 && stride == -64);
  CHECK(has_shape(outer, 60, -64, 94) && has_shape(part, 6, 0, 6));
  MPI_Type_free(&part);
  MPI_Type_free(&outer);
}

static void counts_may_pass_32_bits(void) {
  MPI_Count count = 5000000000, counts[4], large;
  MPI_Datatype type, part;
  int combiner, size;
  MPI_Type_contiguous_c(count, MPI_DOUBLE, &type);
  CHECK(has_shape(type, 8 * count, 0, 8 * count));
  MPI_Type_size(type, &size);
  CHECK(size == MPI_UNDEFINED);
  MPI_Type_get_envelope_c(type, &counts[0], &counts[1], &counts[2], &counts[3], &combiner);
  CHECK(counts[0] == 0 && counts[2] == 1);
  MPI_Type_get_contents_c(type, 0, 0, 1, 1, NULL, NULL, &large, &part);
  CHECK(large == count && part == MPI_DOUBLE);
}

static void external32_is_big_endian(void) {
  unsigned char bytes[8];
  MPI_Aint position = 0;
  MPI_Pack_external("external32", (int[]){0x01020304}, 1, MPI_INT, bytes, 8, &position);
  MPI_Pack_external("external32", (float[]){1}, 1, MPI_FLOAT, bytes, 8, &position);
  CHECK(position == 8 && memcmp(bytes, "\1\2\3\4\x3f\x80\0\0", 8) == 0);
  int back;
  position = 0;
  MPI_Unpack_external("external32", bytes, 8, &position, &back, 1, MPI_INT);
  CHECK(position == 4 && back == 0x01020304);
}

static void fortran_kinds_are_matched_and_remembered(void) {
  MPI_Datatype first, second, matched;
  MPI_Type_create_f90_real(10, MPI_UNDEFINED, &first);
  MPI_Type_create_f90_real(10, MPI_UNDEFINED, &second);
  MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 2, &matched);
  CHECK(first == second && has_shape(first, 8, 0, 8) && matched == MPI_INTEGER2);
}

/* Appends decimal digits, so the order of the operands shows. */
static void append(void *input, void *inout, int *count, MPI_Datatype *type) {
  (void)type;
  struct particle *left = input, *right = inout;
  for (int i = 0; i < *count; i++) {
    for (int digit = 0; digit < right[i].kind; digit++)
      left[i].mass *= 10;
    right[i] = (struct particle){left[i].mass + right[i].mass, left[i].kind + right[i].kind};
  }
}

static void a_users_operator_sees_structs_in_rank_order(void) {
  MPI_Op op;
  MPI_Op_create(append, 0, &op);
  struct particle mine[2] = {{me + 1, 1}, {ranks - me, 1}}, all[2];
  MPI_Allreduce(mine, all, 2, particle_type(), op, WORLD);
  CHECK(all[0].mass == 123 && all[1].mass == 321 && all[1].kind == 3);
  MPI_Op_free(&op);
  CHECK(op == MPI_OP_NULL);
}

static void predefined_operators_work_locally(void) {
  long double truths[] = {0.5, 0};
  MPI_Reduce_local((long double[]){-2, 3}, truths, 2, MPI_LONG_DOUBLE, MPI_LXOR);
  CHECK(truths[0] == 0 && truths[1] == 1);
  struct {
    short value;
    int place;
  } left[2] = {{7, 5}, {1, 1}}, right[2] = {{7, 9}, {2, 2}};
  MPI_Reduce_local(left, right, 2, MPI_SHORT_INT, MPI_MAXLOC);
  CHECK(right[0].place == 5 && right[1].value == 2 && right[1].place == 2);
  long double small = 0x1p-60L, sum = 1;
  MPI_Reduce_local(&small, &sum, 1, MPI_LONG_DOUBLE, MPI_SUM);
  CHECK(sum - 1 == small);
  double product[2] = {3, 4};
  MPI_Reduce_local((double[]){1, 2}, product, 1, MPI_C_DOUBLE_COMPLEX, MPI_PROD);
  CHECK(product[0] == -5 && product[1] == 10);
}

static void mistakes_have_their_classes(void) {
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Datatype type = MPI_INT;
  double real[2] = {0};
  FAILS(MPI_Type_free(&type), MPI_ERR_TYPE);
  FAILS(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT);
  FAILS(MPI_Type_vector(1, 1, 1, MPI_DATATYPE_NULL, &type), MPI_ERR_TYPE);
  FAILS(MPI_Type_create_subarray(1, (int[]){4}, (int[]){3}, (int[]){2}, MPI_ORDER_C, MPI_INT, &type),
        MPI_ERR_ARG);
  MPI_Type_contiguous(2, MPI_INT, &type);
  FAILS(MPI_Send(real, 1, type, me, 0, WORLD), MPI_ERR_TYPE);
  FAILS(MPI_Reduce_local(real, real + 1, 1, MPI_DOUBLE, MPI_BXOR), MPI_ERR_OP);
}

int main(void) {
  begin();
  a_matrix_arrives_transposed();
  a_partial_item_counts_in_elements();
  only_fields_that_exist_and_differ_bring_padding();
  contents_outlive_their_handles();
  counts_may_pass_32_bits();
  external32_is_big_endian();
  fortran_kinds_are_matched_and_remembered();
  a_users_operator_sees_structs_in_rank_order();
  predefined_operators_work_locally();
  mistakes_have_their_classes();
  return end();
}
