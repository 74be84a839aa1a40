! Integrates 4 / (1 + x**2) from 0 to 1 by the midpoint rule. The ranks take the strips in turn.
program pi
  use mpi_f08
  implicit none
  integer, parameter :: strips = 1000000
  integer :: rank, ranks, strip
  double precision :: x, area, total

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)

  area = 0
  do strip = rank + 1, strips, ranks
    x = (strip - 0.5d0) / strips
    area = area + 4 / (1 + x**2) / strips
  end do

  call MPI_Reduce(area, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 0, MPI_COMM_WORLD)
  if (rank == 0) print '(a, f10.8)', 'pi is about ', total
  call MPI_Finalize()
end program pi
