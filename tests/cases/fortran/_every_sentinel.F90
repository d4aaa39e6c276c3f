! Passes each kind of sentinel and predefined callback. INTERFACE is the line that brings in MPI, and MODERN is
! defined if that is mpi_f08.
#ifdef MODERN
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif
program every_sentinel
  INTERFACE
  HANDLE(MPI_Comm) :: comm, parent
  HANDLE(MPI_Datatype) :: absolute
  HANDLE(MPI_Request) :: requests(2)
  integer, volatile :: total, other
  integer :: error, ranks, key, sources, targets, none(1)
  integer(MPI_ADDRESS_KIND) :: address(1), value
  logical :: flag
  character(4096) :: self

  call MPI_Init(error)
  call MPI_Comm_get_parent(parent, error)
  if (parent /= MPI_COMM_NULL) then
    if (command_argument_count() /= 0) error stop "MPI_ARGV_NULL"
    call MPI_Comm_disconnect(parent, error)
    call MPI_Finalize(error)
    stop
  end if

  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  total = 1
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  if (total /= ranks) error stop "MPI_IN_PLACE"

  call MPI_Get_address(other, address(1), error)
  call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute, error)
  call MPI_Type_commit(absolute, error)
  other = 0
  call MPI_Irecv(MPI_BOTTOM, 1, absolute, 0, 7, MPI_COMM_SELF, requests(1), error)
  call MPI_Isend(total, 1, MPI_INTEGER, 0, 7, MPI_COMM_SELF, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  if (other /= ranks) error stop "MPI_BOTTOM"
  if (any(transfer(MPI_STATUSES_IGNORE, [0]) /= 0)) error stop "MPI_STATUSES_IGNORE"
  call MPI_Sendrecv(total, 1, MPI_INTEGER, 0, 7, other, 1, MPI_INTEGER, 0, 7, MPI_COMM_SELF, MPI_STATUS_IGNORE, error)
  if (any(transfer(MPI_STATUS_IGNORE, [0]) /= 0)) error stop "MPI_STATUS_IGNORE"

  none = 0
  call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, none, MPI_UNWEIGHTED, 1, none, MPI_UNWEIGHTED, &
                                      MPI_INFO_NULL, .false., comm, error)
  call MPI_Dist_graph_neighbors_count(comm, sources, targets, flag, error)
  if (flag) error stop "MPI_UNWEIGHTED"
  call MPI_Comm_free(comm, error)

  value = 0
  call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, value, error)
  call MPI_Comm_set_attr(MPI_COMM_SELF, key, 2_MPI_ADDRESS_KIND**40, error)
  call MPI_Comm_dup(MPI_COMM_SELF, comm, error)
  call MPI_Comm_get_attr(comm, key, value, flag, error)
  if (.not. flag .or. value /= 2_MPI_ADDRESS_KIND**40) error stop "MPI_COMM_DUP_FN"

  ! A library that took these for a program's variables would read the first and write to the second.
  call get_command_argument(0, self)
  call overwrite(MPI_ARGV_NULL, MPI_ERRCODES_IGNORE)
  call MPI_Comm_spawn(self, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, comm, MPI_ERRCODES_IGNORE, error)
  if (MPI_ERRCODES_IGNORE(1) /= -1) error stop "MPI_ERRCODES_IGNORE"
  call MPI_Comm_disconnect(comm, error)

  if (MPI_Wtick() <= 0 .or. MPI_Wtick() > 1) error stop "MPI_Wtick"
  print "(a, i0)", "right on ", ranks
  call MPI_Finalize(error)
contains
  subroutine overwrite(letters, codes)
    character :: letters(1)
    integer :: codes(1)
    letters = "x"
    codes = -1
  end subroutine
end
