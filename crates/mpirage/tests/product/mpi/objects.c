/* Attributes, info objects, error handlers and sessions, on two ranks. */
#include "check.h"

static int deleted, handled;

static int add_one(MPI_Comm comm, int key, void *state, void *in, void *out, int *keep) {
  *(char **)out = (char *)in + 1;
  *keep = 1;
  return MPI_SUCCESS;
}

static int note(MPI_Comm comm, int key, void *value, void *state) {
  deleted = 10 * deleted + *(char *)value;
  return MPI_SUCCESS;
}

static void attributes_are_copied_and_deleted(void) {
  static char values[] = {1, 2, 3};
  int key, flag, *tag_bound;
  char *value;
  MPI_Comm original, copy;
  MPI_Comm_create_keyval(add_one, note, &key, NULL);
  MPI_Comm_dup(WORLD, &original);
  MPI_Comm_set_attr(original, key, values);
  MPI_Comm_dup(original, &copy);
  MPI_Comm_get_attr(copy, key, &value, &flag);
  CHECK(flag && *value == 2);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, &values[2]);
  MPI_Comm_free_keyval(&key);
  MPI_Comm_free(&copy);
  MPI_Comm_free(&original);
  CHECK(deleted == 21);
  MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &tag_bound, &flag);
  CHECK(flag && *tag_bound >= 32767);
}

static void info_keeps_its_keys(void) {
  char text[MPI_MAX_INFO_KEY];
  int keys, length = 3, flag;
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, "a", "first");
  MPI_Info_set(info, "b", "second");
  MPI_Info_set(info, "b", "third");
  MPI_Info_delete(info, "a");
  MPI_Info_get_nkeys(info, &keys);
  MPI_Info_get_string(info, "b", &length, text, &flag);
  CHECK(keys == 1 && flag && length == 6 && !strcmp(text, "th"));
  MPI_Info_free(&info);
}

static void handler(MPI_Comm *comm, int *code, ...) { handled = class_of(*code); }

static void errors_have_their_classes(void) {
  int data[2] = {1, 2}, added, code, length;
  char text[MPI_MAX_ERROR_STRING];
  MPI_Comm comm, freed;
  MPI_Errhandler errhandler;
  MPI_Request request;
  MPI_Status status;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  FAILS(MPI_Send(data, -1, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);
  FAILS(MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE);
  FAILS(MPI_Send(data, 1, MPI_INT, ranks, 0, WORLD), MPI_ERR_RANK);
  FAILS(MPI_Send(data, 1, MPI_INT, 0, -5, WORLD), MPI_ERR_TAG);
  FAILS(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
  FAILS(MPI_Bsend(data, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
  FAILS(MPI_Bcast(data, 1, MPI_INT, ranks, WORLD), MPI_ERR_ROOT);
  FAILS(MPI_Allreduce(data, data + 1, 1, MPI_FLOAT, MPI_BAND, WORLD), MPI_ERR_OP);
  FAILS(MPI_Allreduce(data, data, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
  FAILS(MPI_Cartdim_get(WORLD, data), MPI_ERR_TOPOLOGY);
  FAILS(MPI_Comm_size(WORLD, NULL), MPI_ERR_ARG);
  if (me == 0) {
    MPI_Send(data, 2, MPI_INT, 1, 0, WORLD);
  } else {
    MPI_Irecv(data, 1, MPI_INT, 0, 0, WORLD, &request);
    FAILS(MPI_Waitall(1, &request, &status), MPI_ERR_IN_STATUS);
    FAILS(status.MPI_ERROR, MPI_ERR_TRUNCATE);
  }
  MPI_Comm_dup(WORLD, &comm);
  MPI_Comm_create_errhandler(handler, &errhandler);
  MPI_Comm_set_errhandler(comm, errhandler);
  MPI_Errhandler_free(&errhandler);
  MPI_Add_error_class(&added);
  MPI_Add_error_code(added, &code);
  MPI_Add_error_string(code, "mine");
  MPI_Comm_call_errhandler(comm, code);
  MPI_Error_string(code, text, &length);
  CHECK(handled == added && length == 4 && !strcmp(text, "mine"));
  freed = comm;
  MPI_Comm_free(&comm);
  FAILS(MPI_Barrier(freed), MPI_ERR_COMM);
}

static void a_session_gives_a_communicator(void) {
  int sum;
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "tag", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Allreduce(&me, &sum, 1, MPI_INT, MPI_SUM, comm);
  CHECK(sum == 1);
  MPI_Group_free(&group);
  MPI_Comm_free(&comm);
  MPI_Session_finalize(&session);
}

static void tools_find_no_variables(void) {
  int provided, count = -1;
  CHECK(MPI_T_cvar_get_num(&count) == MPI_T_ERR_NOT_INITIALIZED);
  MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
  CHECK(MPI_T_cvar_get_num(&count) == MPI_SUCCESS && count == 0);
  CHECK(MPI_T_cvar_get_index("any", &count) == MPI_T_ERR_INVALID_NAME);
  MPI_T_finalize();
}

static void memory_is_aligned_as_asked(void) {
  char *memory;
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, "mpi_minimum_memory_alignment", "4096");
  MPI_Alloc_mem(10, info, &memory);
  CHECK(memory && (size_t)memory % 4096 == 0);
  MPI_Free_mem(memory);
}

static void add_ints(void *in, void *inout, int *count, MPI_Datatype *type) {
  int bytes;
  MPI_Type_size(*type, &bytes);
  for (int i = 0; i < *count * bytes / (int)sizeof(int); i++)
    ((int *)inout)[i] += ((int *)in)[i];
}

static void an_operator_gets_a_type_that_was_freed_meanwhile(void) {
  int own[] = {1, me}, sum[2];
  MPI_Datatype pair;
  MPI_Op op;
  MPI_Request request;
  MPI_Type_contiguous(2, MPI_INT, &pair);
  MPI_Type_commit(&pair);
  MPI_Op_create(add_ints, 1, &op);
  MPI_Iallreduce(own, sum, 1, pair, op, WORLD, &request);
  MPI_Type_free(&pair);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(sum[0] == 2 && sum[1] == 1);
}

static void ignore(MPI_Comm *comm, int *code, ...) {}

/* The low bits of a handle are its slot. */
static void a_freed_error_handler_goes_with_its_communicator(void) {
  MPI_Errhandler handler;
  MPI_Comm comm;
  for (int i = 0; i < 100; i++) {
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(ignore, &handler);
    CHECK((handler & 0xffff) < 8);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    FAILS(MPI_Send(NULL, -1, MPI_INT, 0, 0, comm), MPI_ERR_COUNT);
    MPI_Comm_free(&comm);
  }
}

int main(void) {
  tools_find_no_variables();
  begin();
  attributes_are_copied_and_deleted();
  info_keeps_its_keys();
  memory_is_aligned_as_asked();
  an_operator_gets_a_type_that_was_freed_meanwhile();
  a_freed_error_handler_goes_with_its_communicator();
  errors_have_their_classes();
  a_session_gives_a_communicator();
  end();
  return deleted != 213;
}
