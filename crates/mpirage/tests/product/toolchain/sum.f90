! Rank 0 prints the number of ranks and the sum of their numbers.
program total
  use mpi_f08
  implicit none
  integer :: rank, ranks, sum
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Allreduce(rank, sum, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0 .and. MPI_COMM_WORLD /= MPI_COMM_SELF) print '(i0, 1x, i0)', ranks, sum
  call MPI_Finalize()
end program
