! The last rank dies, and the others go on with the MPIX_ calls. INTERFACE and EXTENSIONS are the lines that bring
! them in, and MODERN is defined if those are of mpi_f08.
#ifdef MODERN
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif
program survivors
  INTERFACE
  EXTENSIONS
  HANDLE(MPI_Comm) :: world, shrunk
  HANDLE(MPI_Comm), asynchronous :: later
  HANDLE(MPI_Group) :: failed
  HANDLE(MPI_Request) :: request
  integer, asynchronous :: bits
  integer :: error, class, rank, size, count
  integer(2) :: half
  logical :: flag

  call MPI_Init(error)
  call MPI_Comm_dup(MPI_COMM_WORLD, world, error)
  call MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN, error)
  call MPI_Comm_rank(world, rank, error)
  bits = 15 - 2**rank
  call MPIX_Comm_agree(world, bits, error)
  if (bits /= 8) error stop "MPIX_Comm_agree"
  if (rank == 2) call kill(getpid(), 9)

  call MPI_Recv(count, 1, MPI_INTEGER, 2, 0, world, MPI_STATUS_IGNORE, error)
  call MPI_Error_class(error, class, count)
  if (class /= MPIX_ERR_PROC_FAILED) error stop "MPIX_ERR_PROC_FAILED"
  call MPIX_Comm_get_failed(world, failed, error)
  call MPI_Group_size(failed, size, error)
  call MPIX_Comm_ack_failed(world, 5, count, error)
  if (size /= 1 .or. count /= 1) error stop "MPIX_Comm_get_failed"

  bits = 6 + rank
  call MPIX_Comm_iagree(world, bits, request, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  if (bits /= 6) error stop "MPIX_Comm_iagree"
  call MPIX_Comm_revoke(world, error)
  call MPIX_Comm_is_revoked(world, flag, error)
  if (.not. flag) error stop "MPIX_Comm_is_revoked"

  call MPIX_Comm_ishrink(world, later, request, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  call MPIX_Comm_shrink(later, shrunk, error)
  call MPI_Comm_size(shrunk, size, error)

  flag = rank == 0
#ifdef MODERN
  call MPIX_Comm_agree(shrunk, flag)
  call MPIX_Comm_is_revoked(world, bits)
  if (flag .or. bits /= 1) error stop "flags of the other type"
#endif
  half = int(z"3fc0", 2)
  call MPI_Allreduce(MPI_IN_PLACE, half, 1, MPIX_BFLOAT16, MPI_SUM, shrunk, error)
  if (half /= int(z"4040", 2)) error stop "MPIX_BFLOAT16"
  count = -1
  call MPIX_Query_cuda_support(count)
  if (count /= 0 .and. count /= 1) error stop "MPIX_Query_cuda_support"
  print "(a, i0)", "right on ", size
  call MPI_Finalize(error)
end
