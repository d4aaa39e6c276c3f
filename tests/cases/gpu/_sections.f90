! Arrays in device memory, whole and as sections with gaps.
program sections
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  interface
    type(c_ptr) function ints_on_device(values, count) bind(c)
      import
      integer(c_int) :: values(*)
      integer(c_int), value :: count
    end function
    subroutine copy_ints(to, from, count) bind(c)
      import
      integer(c_int) :: to(*)
      type(c_ptr), value :: from
      integer(c_int), value :: count
    end subroutine
  end interface
  integer(c_int), pointer, asynchronous :: grid(:, :)
  integer(c_int) :: first(6, 4), wanted(6, 4), found(6, 4), rank, size, place
  type(c_ptr) :: memory
  type(MPI_Request) :: request

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, size)
  first = reshape([(place, place=1, 24)], [6, 4])
  memory = ints_on_device(first, 24)
  call c_f_pointer(memory, grid, [6, 4])
  wanted = first

  ! A message's section becomes a datatype, and a reduction's is copied.
  call MPI_Sendrecv(grid(1, :), 4, MPI_INTEGER, mod(rank + 1, size), 0, grid(2, :), 4, MPI_INTEGER, MPI_ANY_SOURCE, 0, &
                    MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  wanted(2, :) = first(1, :)
  call MPI_Allreduce(MPI_IN_PLACE, grid(3:5:2, 2:4), 6, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  wanted(3:5:2, 2:4) = size*first(3:5:2, 2:4)
  call MPI_Iallreduce(grid(:, 1), grid(4:6:2, 4:2:-1), 6, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  wanted(4:6:2, 4:2:-1) = size*reshape(wanted(:, 1), [2, 3])

  call copy_ints(found, memory, 24)
  if (any(found /= wanted)) error stop 'the device holds other values'
  call MPI_Finalize()
end program
