! A descriptor tells the size of its elements, so one procedure serves every type and rank.
interface MPI_Sizeof
  subroutine MPI_Sizeof_f08ts(x, size, ierror) bind(C, name="MPI_Sizeof_f08ts")
    type(*), intent(in) :: x(..)
    integer(4), intent(out) :: size
    integer(4), optional, intent(out) :: ierror
  end subroutine
end interface

interface PMPI_Sizeof
  procedure MPI_Sizeof_f08ts
end interface
