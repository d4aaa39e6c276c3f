! A data representation calls Fortran's procedures with Fortran's arguments, and none for MPI_CONVERSION_FN_NULL.
! ranks: 1
module shifting
  use mpi
  implicit none
contains
  subroutine add_on_writing(in_memory, datatype, count, in_file, position, extra, ierr)
    integer :: in_memory(*), datatype, count, in_file(count), ierr
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: extra
    in_file = in_memory(position + 1:position + count) + int(extra)
    ierr = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
  end subroutine

  subroutine extent_in_file(datatype, extent, extra, ierr)
    integer :: datatype, ierr
    integer(MPI_ADDRESS_KIND) :: extent, extra
    extent = 4
    ierr = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER .and. extra == 100)
  end subroutine
end module

program data_representation
  use shifting
  implicit none
  integer(MPI_OFFSET_KIND), parameter :: start = 0
  integer :: file, got(3), ierr

  call MPI_Init(ierr)
  call MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL, ierr)
  call MPI_Register_datarep("shifted ", MPI_CONVERSION_FN_NULL, add_on_writing, extent_in_file, &
                            100_MPI_ADDRESS_KIND, ierr)
  call MPI_File_open(MPI_COMM_SELF, "numbers ", MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, ierr)
  call MPI_File_set_view(file, start, MPI_INTEGER, MPI_INTEGER, "shifted", MPI_INFO_NULL, ierr)
  call MPI_File_write_at(file, start, [1, 2, 3], 3, MPI_INTEGER, MPI_STATUS_IGNORE, ierr)
  call MPI_File_read_at(file, start, got, 3, MPI_INTEGER, MPI_STATUS_IGNORE, ierr)
  if (any(got /= [101, 102, 103])) error stop "expected a conversion on writing alone"
  call MPI_File_close(file, ierr)
  call MPI_Finalize(ierr)
end program
