! For _opens_privately.c. INTERFACE is the line that brings in MPI. Each function returns 0 if all is well.
integer function begin() bind(c)
  INTERFACE
  call MPI_Init(begin)
end

integer function use_sentinels() bind(c) result(fault)
  INTERFACE
  integer :: total, other, error
  total = 1
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  call MPI_Sendrecv(total, 1, MPI_INTEGER, 0, 7, other, 1, MPI_INTEGER, 0, 7, MPI_COMM_SELF, MPI_STATUS_IGNORE, error)
  fault = 0
  if (total /= 2) fault = 1
  if (any(transfer(MPI_STATUS_IGNORE, [0]) /= 0)) fault = 2
end

integer function finish() bind(c)
  INTERFACE
  call MPI_Finalize(finish)
end
