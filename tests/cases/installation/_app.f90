! Prints what app.c prints.
program app
  use mpi_f08
  implicit none
  character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: library
  integer :: length, rank, ranks

  call MPI_Init()
  call MPI_Get_library_version(library, length)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  ranks = 1
  call MPI_Allreduce(MPI_IN_PLACE, ranks, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0) print '(i0, 2a)', ranks, ' ranks of ', library(:length)
  call MPI_Finalize()
end program
