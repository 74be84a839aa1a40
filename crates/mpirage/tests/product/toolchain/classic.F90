! What Fortran passes otherwise than C does. Three ranks run it, with the header or the module.
#define CHECK(condition) if (.not. (condition)) error stop __LINE__

module cases
#ifdef HEADER
  implicit none
  include 'mpif.h'
  integer(MPI_ADDRESS_KIND), external :: MPI_Aint_add
#else
  use mpi
  implicit none
#endif
  integer :: rank, ierror, heard = 0
contains
  subroutine markers()
    integer :: value, ring, placed, neighbour(1), degree
    integer(MPI_ADDRESS_KIND) :: address(1)
    integer, volatile :: far
    logical :: weighted
    value = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INTEGER, MPI_PROD, MPI_COMM_WORLD, ierror)
    CHECK(value == 6)

    far = rank
    call MPI_Get_address(far, address(1), ierror)
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, placed, ierror)
    call MPI_Type_commit(placed, ierror)
    ! An array for a scalar, as MPICH allows.
    call MPI_Bcast(MPI_BOTTOM, 1, [placed], 2, MPI_COMM_WORLD, ierror)
    CHECK(far == 2)

    neighbour = mod(rank + 1, 3)
    call MPI_Dist_graph_create(MPI_COMM_WORLD, 1, [rank], [1], neighbour, MPI_UNWEIGHTED, &
                               MPI_INFO_NULL, .false., ring, ierror)
    call MPI_Dist_graph_neighbors_count(ring, degree, value, weighted, ierror)
    CHECK(degree == 1 .and. .not. weighted)
  end subroutine

  subroutine requests()
    integer :: pending(3), done(3), statuses(MPI_STATUS_SIZE, 3), place, count
    real(8) :: sent(2), received(4)
    sent = rank
    pending = MPI_REQUEST_NULL
    call MPI_Irecv(received, 4, MPI_REAL8, MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, pending(2), ierror)
    call MPI_Isend(sent, 2, MPI_REAL8, mod(rank + 1, 3), 5, MPI_COMM_WORLD, pending(3), ierror)
    call MPI_Waitsome(2, pending, count, done, statuses, ierror)
    CHECK(count == 1 .and. done(1) == 2 .and. statuses(MPI_SOURCE, 1) == mod(rank + 2, 3))
    call MPI_Get_count(statuses(:, 1), MPI_REAL8, count, ierror)
    CHECK(count == 2)
    call MPI_Waitany(3, pending, place, MPI_STATUS_IGNORE, ierror)
    CHECK(place == 3 .and. all(MPI_STATUS_IGNORE == 0))
    call MPI_Waitany(3, pending, place, MPI_STATUS_IGNORE, ierror)
#ifndef THROUGH_MPICH
    ! MPICH's Fortran library adds one even to this.
    CHECK(place == MPI_UNDEFINED)
#endif
  end subroutine

  subroutine strings()
    character(MPI_MAX_OBJECT_NAME) :: name
    character(8) :: value
    integer :: info, length
    logical :: found
    call MPI_Comm_set_name(MPI_COMM_SELF, ' my own  ', ierror)
    name = repeat('x', len(name))
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length, ierror)
    CHECK(adjustl(name) == 'my own' .and. length == len_trim(name))
#ifndef THROUGH_MPICH
    ! The standard keeps leading blanks here, and MPICH's Fortran library drops them.
    CHECK(length == 7)
#endif
    call MPI_Info_create(info, ierror)
    call MPI_Info_set(info, ' key ', ' a b ', ierror)
    call MPI_Info_get(info, 'key', len(value), value, found, ierror)
    CHECK(found .and. value == 'a b')
  end subroutine

  subroutine add_state(comm, key, state, old, new, copied, code)
    integer :: comm, key, code
    integer(MPI_ADDRESS_KIND) :: state, old, new
    logical :: copied
    new = old + state
    copied = comm == MPI_COMM_WORLD .and. key /= MPI_KEYVAL_INVALID
    code = MPI_SUCCESS
  end subroutine

  subroutine attributes()
    integer(MPI_ADDRESS_KIND), parameter :: large = 2_8**40
    integer(MPI_ADDRESS_KIND) :: value
    integer :: key, old_key, old_value, copy
    logical :: found
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, ierror)
    CHECK(found .and. value >= 32767 .and. value <= huge(0))
    call MPI_Comm_create_keyval(add_state, MPI_COMM_NULL_DELETE_FN, key, large, ierror)
    call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, old_key, 0, ierror)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, large + 1, ierror)
    call MPI_Attr_put(MPI_COMM_WORLD, old_key, -5, ierror)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, ierror)
    call MPI_Comm_get_attr(copy, key, value, found, ierror)
    CHECK(found .and. value == 2 * large + 1)
    call MPI_Attr_get(copy, old_key, old_value, found, ierror)
    CHECK(found .and. old_value == -5)
  end subroutine

  subroutine append_digit(left, right, count, datatype)
    integer :: count, datatype, left(count), right(count)
    if (datatype == MPI_INTEGER) right = left * 10**len_trim(written(right(1))) + right
  end subroutine

  character(8) function written(number)
    integer :: number
    write (written, '(i0)') number
  end function

  subroutine hear(comm, code)
    integer :: comm, code
    if (comm == MPI_COMM_WORLD) call MPI_Error_class(code, heard, ierror)
  end subroutine

  subroutine callbacks()
    integer :: op, digits, handler, code
    call MPI_Op_create(append_digit, .false., op, ierror)
    call MPI_Allreduce(rank + 1, digits, 1, MPI_INTEGER, op, MPI_COMM_WORLD, ierror)
    CHECK(digits == 123)
    call MPI_Comm_create_errhandler(hear, handler, ierror)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, ierror)
    call MPI_Send(digits, 1, MPI_INTEGER, 3, 0, MPI_COMM_WORLD, code)
    CHECK(heard == MPI_ERR_RANK .and. code /= MPI_SUCCESS)
  end subroutine
end module

use cases
call MPI_Init(ierror)
call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
call markers()
call requests()
call strings()
call attributes()
call callbacks()
CHECK(MPI_Wtime() > 0 .and. MPI_Aint_add(2_8**40, 2_8) == 2_8**40 + 2)
if (rank == 0) print '(a)', 'passed'
call MPI_Finalize(ierror)
end
