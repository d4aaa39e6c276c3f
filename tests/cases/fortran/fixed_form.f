! mpif.h suits fixed form. A program can replace an MPI procedure, and
! can still use those that MPI-3.0 removed.
! ranks: 2
      program fixed
      implicit none
      include 'mpif.h'
      integer ierr, calls, pair(3), first, last, places(2), ends, extent
      common /counts/ calls
      calls = 0
      call MPI_INIT(ierr)
      call MPI_BARRIER(MPI_COMM_WORLD, ierr)
      if (calls .ne. 1) error stop 'expected one call'

      call MPI_ADDRESS(pair(1), first, ierr)
      call MPI_ADDRESS(pair(3), last, ierr)
      places = (/ 0, last - first /)
      call MPI_TYPE_STRUCT(2, (/ 1, 1 /), places,
     &     (/ MPI_INTEGER, MPI_INTEGER /), ends, ierr)
      call MPI_TYPE_EXTENT(ends, extent, ierr)
      if (extent .ne. 12) error stop 'expected an extent of 12'
      call MPI_TYPE_FREE(ends, ierr)

      call MPI_TYPE_STRUCT(3, (/ 1, 1, 1 /), (/ -4, 8, 10 /),
     &     (/ MPI_LB, MPI_INTEGER, MPI_UB /), ends, ierr)
      call MPI_TYPE_LB(ends, first, ierr)
      call MPI_TYPE_UB(ends, last, ierr)
      if (first .ne. -4 .or. last .ne. 10) error stop 'expected both'
      call MPI_TYPE_FREE(ends, ierr)
      call MPI_TYPE_STRUCT(2, (/ 1, 1 /), (/ 8, 4 /),
     &     (/ MPI_INTEGER, MPI_LB /), ends, ierr)
      call MPI_TYPE_EXTENT(ends, extent, ierr)
      if (extent .ne. 8) error stop 'expected the natural upper bound'
      call MPI_TYPE_FREE(ends, ierr)
      call MPI_TYPE_STRUCT(2, (/ 1, 1 /), (/ 8, 40 /),
     &     (/ MPI_INTEGER, MPI_UB /), ends, ierr)
      call MPI_TYPE_EXTENT(ends, extent, ierr)
      if (extent .ne. 32) error stop 'expected the natural lower bound'
      call MPI_TYPE_FREE(ends, ierr)
      call MPI_FINALIZE(ierr)
      end

      subroutine MPI_BARRIER(comm, ierr)
      integer comm, ierr, calls
      common /counts/ calls
      calls = calls + 1
      call PMPI_BARRIER(comm, ierr)
      end
