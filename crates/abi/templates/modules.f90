! MPI 4.0 for mpirage: the modules mpi and mpi_f08.

! What both modules hold.
module mpirage_types
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  private :: c_int

  type, bind(C) :: MPI_Status
    integer(c_int) :: count_lo, count_hi_and_cancelled
    integer(c_int) :: MPI_SOURCE, MPI_TAG, MPI_ERROR
  end type
@SHARED_DECLARATIONS@
contains
@SHARED_PROCEDURES@
end module

module mpi
  use mpirage_types
  implicit none
  include 'mpif.h'
  ! MPICH's mpif.h lacks these, so programs that include it declare them.
  integer(MPI_ADDRESS_KIND), external :: MPI_Aint_add, MPI_Aint_diff, PMPI_Aint_add, PMPI_Aint_diff

  interface
    subroutine MPI_F_sync_reg(buf)
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: buf
      type(*) :: buf(*)
    end subroutine
  end interface
@CLASSIC_INTERFACES@
end module

module mpirage_f08_callbacks
  use, intrinsic :: iso_c_binding, only: c_ptr
  use mpirage_types
  implicit none

  abstract interface
    subroutine MPI_User_function(invec, inoutvec, len, datatype)
      import
      type(c_ptr), value :: invec, inoutvec
      integer :: len
      type(MPI_Datatype) :: datatype
    end subroutine
    subroutine MPI_User_function_c(invec, inoutvec, len, datatype)
      import
      type(c_ptr), value :: invec, inoutvec
      integer(8) :: len
      type(MPI_Datatype) :: datatype
    end subroutine
    subroutine MPI_Grequest_query_function(extra_state, status, ierror)
      import
      integer(8) :: extra_state
      type(MPI_Status) :: status
      integer :: ierror
    end subroutine
    subroutine MPI_Grequest_free_function(extra_state, ierror)
      integer(8) :: extra_state
      integer :: ierror
    end subroutine
    subroutine MPI_Grequest_cancel_function(extra_state, complete, ierror)
      integer(8) :: extra_state
      logical :: complete
      integer :: ierror
    end subroutine
    subroutine MPI_Datarep_extent_function(datatype, extent, extra_state, ierror)
      import
      type(MPI_Datatype) :: datatype
      integer(8) :: extent, extra_state
      integer :: ierror
    end subroutine
    subroutine MPI_Datarep_conversion_function(userbuf, datatype, count, filebuf, position, &
        extra_state, ierror)
      import
      type(c_ptr), value :: userbuf, filebuf
      type(MPI_Datatype) :: datatype
      integer :: count, ierror
      integer(8) :: position, extra_state
    end subroutine
    subroutine MPI_Datarep_conversion_function_c(userbuf, datatype, count, filebuf, position, &
        extra_state, ierror)
      import
      type(c_ptr), value :: userbuf, filebuf
      type(MPI_Datatype) :: datatype
      integer(8) :: count, position, extra_state
      integer :: ierror
    end subroutine
  end interface

  procedure(MPI_Datarep_conversion_function) :: MPI_CONVERSION_FN_NULL
  procedure(MPI_Datarep_conversion_function_c) :: MPI_CONVERSION_FN_NULL_C
@OBJECT_CALLBACKS@
end module

module mpi_f08
  use, intrinsic :: iso_c_binding, only: c_int
  use mpirage_f08_callbacks
  implicit none
  private :: c_int

@F08_CONSTANTS@
  logical, parameter :: MPI_SUBARRAYS_SUPPORTED = .true.
  logical, parameter :: MPI_ASYNC_PROTECTS_NONBLOCKING = .true.

  ! The library knows these by their addresses.
  integer(c_int), bind(C, name="MPIR_F08_MPI_BOTTOM"), target :: MPI_BOTTOM
  integer(c_int), bind(C, name="MPIR_F08_MPI_IN_PLACE"), target :: MPI_IN_PLACE
  type(MPI_Status), bind(C, name="MPIR_F08_MPI_STATUS_IGNORE_OBJ"), target :: MPI_STATUS_IGNORE
  type(MPI_Status), bind(C, name="MPIR_F08_MPI_STATUSES_IGNORE_OBJ"), target :: &
    MPI_STATUSES_IGNORE(1)
  integer(c_int), bind(C, name="__mpi_f08_link_constants_MOD_mpi_unweighted"), target :: &
    MPI_UNWEIGHTED(1)
  integer(c_int), bind(C, name="__mpi_f08_link_constants_MOD_mpi_weights_empty"), target :: &
    MPI_WEIGHTS_EMPTY(1)
  integer, target :: MPI_ERRCODES_IGNORE(1)
  character, target :: MPI_ARGV_NULL(1), MPI_ARGVS_NULL(1, 1)

  interface MPI_F_sync_reg
    subroutine MPI_F_sync_reg_f08ts(buf)
      type(*), dimension(..), asynchronous :: buf
    end subroutine
  end interface
@F08_INTERFACES@
end module
