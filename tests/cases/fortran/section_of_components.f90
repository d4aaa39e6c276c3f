! One component of an array of structures is the buffer of a nonblocking call, and not a copy that ends with the call.
program section_of_components
  use mpi_f08
  implicit none
  type particle
    integer :: number
    double precision :: mass
  end type
  type(particle), asynchronous :: particles(3)
  type(MPI_Request) :: request

  call MPI_Init()
  particles = particle(7, 0)
  call MPI_Irecv(particles%mass, 3, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_SELF, request)
  call MPI_Send([1d0, 2d0, 3d0], 3, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_SELF)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call expect(all(particles%mass == [1, 2, 3]) .and. all(particles%number == 7), "only the masses to change")
  call MPI_Finalize()
contains
  include "_expect.inc"
end program
