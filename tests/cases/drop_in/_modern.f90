! What a program takes from another MPI's mpi_f08 besides procedures, and the calls whose form is that module's own.
module operators
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
contains
  subroutine add(invec, inoutvec, len, datatype)
    type(c_ptr), value :: invec, inoutvec
    integer :: len
    type(MPI_Datatype) :: datatype
    integer, pointer :: left(:), right(:)
    if (datatype /= MPI_INTEGER) error stop "the operator's datatype"
    call c_f_pointer(invec, left, [len])
    call c_f_pointer(inoutvec, right, [len])
    right = left + right
  end subroutine
end module

program modern
  use operators
  implicit none
  type(MPI_Op) :: op
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: status
  type(MPI_Datatype) :: types(3)
  type(c_ptr) :: address
  class(*), allocatable :: anything, alike, unlike
  character(MPI_MAX_OBJECT_NAME) :: name
  integer, target :: buffer(1000)
  integer :: ranks, bytes, place, own(3), all(3), ones(3), places(3), error

  call MPI_Init()
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Sizeof(own, bytes, error)
  if (bytes /= 4) error stop "MPI_Sizeof"
  call MPI_Type_get_name(MPI_DOUBLE_PRECISION, name, bytes)
  if (name /= "MPI_DOUBLE_PRECISION") error stop "a string without ierror before its length"

  own = 1
  call MPI_Op_create(add, .true., op)
  call MPI_Allreduce(own, all, 3, MPI_INTEGER, op, MPI_COMM_WORLD)
  call MPI_Op_free(op)
  if (any(all /= ranks) .or. .not. op == MPI_OP_NULL) error stop "an operator"

  call MPI_Comm_rank(MPI_COMM_WORLD, place)
  all = place
  ones = 1
  places = [0, 4, 8]
  types = MPI_INTEGER
  call MPI_Alltoallw(MPI_IN_PLACE, ones, places, types, all, ones, places, types, MPI_COMM_WORLD)
  if (any(all /= [0, 1, 2])) error stop "MPI_Alltoallw"

  call MPI_Buffer_attach(buffer, 4000)
  requests(1) = MPI_REQUEST_NULL
  call MPI_Irecv(all, 3, MPI_INTEGER, 0, 9, MPI_COMM_SELF, requests(2))
  call MPI_Bsend(own, 2, MPI_INTEGER, 0, 9, MPI_COMM_SELF)
  call MPI_Waitany(2, requests, place, status)
  call MPI_Get_count(status, MPI_INTEGER, bytes)
  if (place /= 2 .or. status%MPI_TAG /= 9 .or. bytes /= 2) error stop "MPI_Waitany"
  call MPI_Buffer_detach(address, bytes)
  if (transfer(address, 0_c_intptr_t) /= loc(buffer) .or. bytes /= 4000) error stop "MPI_Buffer_detach"

  allocate(anything, source=status)
  allocate(alike, source=anything)
  allocate(unlike, source=op)
  if (storage_size(anything) /= storage_size(status)) error stop "a polymorphic status"
  if (.not. same_type_as(anything, alike) .or. same_type_as(anything, unlike)) error stop "its type"

  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
  call MPI_Send(own, 1, MPI_INTEGER, ranks, 0, MPI_COMM_WORLD, error)
  if (error /= MPI_ERR_RANK) error stop "ierror"
  print "(a, i0)", "right on ", ranks
  call MPI_Finalize()
end
