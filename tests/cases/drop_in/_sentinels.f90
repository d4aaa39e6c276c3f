! The half in Fortran of a program that starts MPI from C.
subroutine in_fortran(comm, status) bind(C)
  use mpi
  implicit none
  integer :: comm, status(MPI_STATUS_SIZE)
  integer :: total, size, bytes, request, ierror
  integer(MPI_ADDRESS_KIND) :: tag_limit
  logical :: found
  double precision :: numbers(3)

  call MPI_Comm_size(comm, size, ierror)
  total = 1
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, comm, ierror)
  if (total /= size) error stop 'MPI_IN_PLACE'

  call MPI_Isend(size, 1, MPI_INTEGER, 0, 7, MPI_COMM_SELF, request, ierror)
  call MPI_Recv(total, 1, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, status, ierror)
  call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
  if (status(MPI_TAG) /= 7 .or. any(MPI_STATUS_IGNORE /= 0)) error stop 'statuses'

  call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, tag_limit, found, ierror)
  if (.not. found .or. tag_limit < 32767 .or. tag_limit > huge(0)) error stop 'MPI_TAG_UB'
  call MPI_Sizeof(numbers, bytes, ierror)
  if (bytes /= 8) error stop 'MPI_Sizeof'
end subroutine
