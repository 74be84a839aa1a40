! What mpi_f08 adds: array sections, large counts and typed handles. Two ranks run it.
#define CHECK(condition) if (.not. (condition)) error stop __LINE__

module cases
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  integer :: rank
contains
  subroutine sections()
    integer, asynchronous :: grid(4, 3), line(6)
    integer :: i
    type(MPI_Request) :: requests(2)
    type(MPI_Status) :: status
    grid = reshape([(i + 100 * rank, i = 1, 12)], shape(grid))
    line = 0
    call MPI_Sendrecv(grid(2, :), 3, MPI_INTEGER, 1 - rank, 7, line(6:1:-2), 3, MPI_INTEGER, &
                      MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, status)
    CHECK(all(line(2::2) == [10, 6, 2] + 100 * (1 - rank)) .and. all(line(1::2) == 0))
    CHECK(status%MPI_SOURCE == 1 - rank .and. status%MPI_TAG == 7)

    line = 0
    call MPI_Irecv(line(1::2), 3, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Isend(grid(1:4:3, 2:3), 3, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    CHECK(all(line(1::2) == [5, 8, 9] + 100 * (1 - rank)) .and. all(line(2::2) == 0))
    CHECK(requests(1) == MPI_REQUEST_NULL)

    call MPI_Allreduce(MPI_IN_PLACE, grid(3, :), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    CHECK(all(grid(3, :) == [106, 114, 122]) .and. grid(4, 1) == 4 + 100 * rank)
  end subroutine

  subroutine large_counts()
    integer(MPI_COUNT_KIND) :: bytes
    type(MPI_Datatype) :: huge_type
    call MPI_Type_contiguous(2_MPI_COUNT_KIND**32, MPI_INTEGER, huge_type)
    call MPI_Type_size_x(huge_type, bytes)
    CHECK(bytes == 2_8**34)
  end subroutine

  subroutine subtract(left, right, count, datatype)
    type(c_ptr), value :: left, right
    integer :: count
    type(MPI_Datatype) :: datatype
    real, pointer :: a(:), b(:)
    call c_f_pointer(left, a, [count])
    call c_f_pointer(right, b, [count])
    if (datatype == MPI_REAL) b = a - b
  end subroutine

  subroutine callbacks_and_memory()
    type(MPI_Op) :: op
    type(MPI_Comm) :: copy
    type(c_ptr) :: base
    real, pointer :: values(:)
    integer(MPI_ADDRESS_KIND) :: value
    integer :: key, ierror
    logical :: found
    call MPI_Alloc_mem(8_MPI_ADDRESS_KIND, MPI_INFO_NULL, base)
    call c_f_pointer(base, values, [2])
    values = [1, 2] * 10.0**(1 - rank)
    call MPI_Op_create(subtract, .false., op)
    call MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_REAL, op, MPI_COMM_WORLD, ierror)
    CHECK(all(nint(values) == [9, 18]) .and. ierror == MPI_SUCCESS)
    call MPI_Free_mem(values)

    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, 0_8)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 2_8**40)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy)
    call MPI_Comm_get_attr(copy, key, value, found)
    CHECK(found .and. value == 2_8**40)
  end subroutine
end module

use cases
call MPI_Init()
call MPI_Comm_rank(MPI_COMM_WORLD, rank)
call sections()
call large_counts()
call callbacks_and_memory()
if (rank == 0) print '(a)', 'passed'
call MPI_Finalize()
end
