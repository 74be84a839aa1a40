! Fortran's units, saved variables, clocks and STOP. With an argument, rank 1 crashes.
program units
  use mpi
  implicit none
  integer :: rank, error, total = 0
  integer(8) :: before, after, rate
  integer, pointer :: nowhere => null()
  real(8) :: cpu
  character(16) :: name

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (command_argument_count() > 0 .and. rank == 1) nowhere = 1 ! /* crash */
  write (name, '(a, i0)') 'unit.', rank
  open (10, file=name)
  total = total + rank
  call MPI_Barrier(MPI_COMM_WORLD, error)
  write (10, '(a, i0)') 'rank ', total
  call MPI_Barrier(MPI_COMM_WORLD, error)

  call system_clock(before, rate)
  call sleep(100 * (3 - rank))
  call system_clock(after)
  call cpu_time(cpu)
  print '(i0, 1x, i0, 1x, i0)', rank, nint(dble(after - before) / rate), nint(cpu)
  call MPI_Finalize(error)
  stop
end program
