! mpi_f08 has large counts, keyword arguments and typed callbacks, and its handles suit the mpi module.
! ranks: 1 3
module modern_callbacks
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  integer :: last_error = MPI_SUCCESS
contains
  subroutine add(invec, inoutvec, len, datatype)
    type(c_ptr), value :: invec, inoutvec
    integer(MPI_COUNT_KIND) :: len
    type(MPI_Datatype) :: datatype
    integer, pointer :: left(:), right(:)
    if (datatype /= MPI_INTEGER) error stop "expected MPI_INTEGER"
    call c_f_pointer(invec, left, [len])
    call c_f_pointer(inoutvec, right, [len])
    right = left + right
  end subroutine

  subroutine note(comm, code)
    type(MPI_Comm) :: comm
    integer :: code
    if (comm == MPI_COMM_WORLD) last_error = code
  end subroutine
end module

subroutine receive_in_older_style(comm, modern_status)
  use mpi
  implicit none
  type(MPI_Comm) :: comm
  type(MPI_Status) :: modern_status
  integer :: status(MPI_STATUS_SIZE), ierr
  character(5) :: word
  call MPI_Sendrecv("hello", 5, MPI_CHARACTER, 0, 9, word, 5, MPI_CHARACTER, 0, 9, comm%MPI_VAL, status, ierr)
  if (word /= "hello") error stop "expected the word"
  call MPI_Status_f2f08(status, modern_status, ierr)
end subroutine

program modern_interface
  use modern_callbacks
  implicit none
  integer(MPI_COUNT_KIND), parameter :: many = 5000000000_MPI_COUNT_KIND
  integer(MPI_COUNT_KIND) :: bytes
  integer(MPI_ADDRESS_KIND) :: position
  integer :: rank, ranks, total, length, i, packed(2)
  integer, allocatable, asynchronous :: got(:), sent(:), ones(:), places(:)
  type(MPI_Datatype), allocatable :: types(:)
  logical :: yes, no, found
  character(8) :: text
  type(MPI_Datatype) :: large
  type(MPI_Errhandler) :: handler
  type(MPI_Info) :: info
  type(MPI_Op) :: op
  type(MPI_Request) :: request
  type(MPI_Status) :: status

  call MPI_Init()
  call MPI_Comm_rank(rank=rank, comm=MPI_COMM_WORLD)
  call PMPI_Comm_size(MPI_COMM_WORLD, ranks)

  call MPI_Type_contiguous(many, MPI_BYTE, large)
  call MPI_Type_size(large, bytes)
  call expect(bytes == many, "a size beyond 32 bits")
  call MPI_Type_free(large)

  do i = 1, 1000
    call MPI_Op_create_c(add, .true., op)
    if (i < 1000) call MPI_Op_free(op)
  end do
  call MPI_Allreduce(2, total, 1_MPI_COUNT_KIND, MPI_INTEGER, op, MPI_COMM_WORLD)
  call expect(total == 2 * ranks, "the sum by the thousandth operator")
  call MPI_Op_free(op)

  sent = [(10 * rank + i, i = 1, ranks)]
  ones = [(1, i = 1, ranks)]
  places = [(4 * i, i = 0, ranks - 1)]
  types = [(MPI_INTEGER, i = 1, ranks)]
  allocate(got(ranks))
  call MPI_Alltoallw_init(sent, ones, places, types, got, ones, places, types, MPI_COMM_WORLD, MPI_INFO_NULL, request)
  call MPI_Start(request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call MPI_Request_free(request)
  call expect(all(got == [(10 * i + rank + 1, i = 0, ranks - 1)]), "datatypes to outlast the call that named them")

  call receive_in_older_style(MPI_COMM_SELF, status)
  call MPI_Get_count(status, MPI_CHARACTER, length)
  call expect(status%MPI_TAG == 9 .and. length == 5, "the converted status")

  position = 0
  call MPI_Pack_external("external32  ", "abcdefgh", 8, MPI_CHARACTER, packed, 8_MPI_ADDRESS_KIND, position)
  call expect(transfer(packed, text) == "abcdefgh", "a string beside a buffer of characters")

  call MPI_Sizeof([(1d0, 1d0)], length)
  call expect(length == 16, "the size of one element")
  call MPI_Abi_get_fortran_booleans(4, yes, no, found)
  call expect(found .and. yes .and. .not. no, "the library to know the booleans")
  call MPI_Abi_get_fortran_info(info)
  call MPI_Info_get(info, "mpi_integer_size", len(text), text, found)
  call expect(found .and. text == "4", "the library to know the types")
  call MPI_Info_free(info)

  call MPI_Comm_create_errhandler(note, handler)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler)
  call MPI_Errhandler_free(handler)
  call MPI_Send(total, 1, MPI_INTEGER, ranks, 0, MPI_COMM_WORLD)
  call expect(last_error == MPI_ERR_RANK, "the handler to get the error")
  deallocate(got, sent, ones, places, types)
  call MPI_Finalize()
contains
  include "_expect.inc"
end program
