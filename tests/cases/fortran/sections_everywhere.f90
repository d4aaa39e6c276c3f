! A section of any shape is a buffer in every kind of call, also for as long as a request uses it.
! ranks: 1 3
program sections_everywhere
  use mpi_f08
  implicit none
  integer :: rank, ranks, i

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call every_count_of_a_reversed_block()
  call pointers_and_substrings()
  call assumed_size([(i, i = 1, 6)])
  call items_that_span_gaps()
  call persistent_reduction()
  call broadcast()
  call one_sided()
  call refusals()
  call MPI_Finalize()
contains
  include "_expect.inc"

  subroutine every_count_of_a_reversed_block()
    integer :: cube(5, 4, 3), wanted(18), flat(18), items
    cube = reshape([(i, i = 1, 60)], shape(cube))
    wanted = reshape(cube(2:4, 4:2:-1, 1:3:2), [18])
    do items = 0, 18
      flat = 0
      call MPI_Sendrecv(cube(2:4, 4:2:-1, 1:3:2), items, MPI_INTEGER, 0, 0, flat, 18, MPI_INTEGER, 0, 0, &
                        MPI_COMM_SELF, MPI_STATUS_IGNORE)
      call expect(all(flat(:items) == wanted(:items)) .and. all(flat(items + 1:) == 0), "the first elements")
    end do
  end subroutine

  subroutine pointers_and_substrings()
    type particle
      integer :: number
      double precision :: mass
    end type
    type(particle), target :: particles(5)
    double precision, pointer :: masses(:)
    character(4) :: words(2)
    particles = particle(7, 0)
    masses => particles(5:1:-2)%mass
    call MPI_Sendrecv([1d0, 2d0, 3d0], 3, MPI_DOUBLE_PRECISION, 0, 0, masses, 3, MPI_DOUBLE_PRECISION, 0, 0, &
                      MPI_COMM_SELF, MPI_STATUS_IGNORE)
    call expect(all(particles%mass == [3, 0, 2, 0, 1]) .and. all(particles%number == 7), "the pointer's targets")
    words = "...."
    call MPI_Sendrecv("abcd", 4, MPI_CHARACTER, 0, 0, words(:)(2:3), 4, MPI_CHARACTER, 0, 0, MPI_COMM_SELF, &
                      MPI_STATUS_IGNORE)
    call expect(all(words == [".ab.", ".cd."]), "the middle of each word")
  end subroutine

  subroutine assumed_size(table)
    integer, intent(in) :: table(2, *)
    integer :: flat(6)
    call MPI_Sendrecv(table, 6, MPI_INTEGER, 0, 0, flat, 6, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
    call expect(all(flat == [1, 2, 3, 4, 5, 6]), "all of an array of assumed size")
  end subroutine

  subroutine items_that_span_gaps()
    integer, asynchronous :: sparse(8)
    type(MPI_Request) :: requests(2)
    integer :: done, indices(2)
    sparse = 0
    requests(1) = MPI_REQUEST_NULL
    call MPI_Irecv(sparse(::2), 2, MPI_2INTEGER, 0, 0, MPI_COMM_SELF, requests(2))
    call MPI_Testsome(2, requests, done, indices, MPI_STATUSES_IGNORE)
    call expect(done == 0, "nothing to be complete before the send")
    call MPI_Send([1, 2, 3, 4], 2, MPI_2INTEGER, 0, 0, MPI_COMM_SELF)
    call MPI_Waitsome(2, requests, done, indices, MPI_STATUSES_IGNORE)
    call expect(done == 1 .and. indices(1) == 2, "the second request")
    call expect(all(sparse == [1, 0, 2, 0, 3, 0, 4, 0]), "pairs to be spread over the section")
  end subroutine

  subroutine persistent_reduction()
    integer, asynchronous :: table(2, 3)
    type(MPI_Request) :: request
    integer :: round
    call MPI_Allreduce_init(table(1, :), table(2, :), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, request)
    do round = 1, 3
      table(1, :) = round * [1, 2, 3]
      call MPI_Start(request)
      call MPI_Wait(request, MPI_STATUS_IGNORE)
      call expect(all(table(2, :) == ranks * round * [1, 2, 3]), "the sums of this round")
    end do
    table = 0
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call expect(all(table == 0), "an inactive request to write nothing")
    call MPI_Request_free(request)
  end subroutine

  subroutine broadcast()
    integer, asynchronous :: table(2, 3)
    type(MPI_Request) :: request
    table = rank
    call MPI_Ibcast(table(2, :), 3, MPI_INTEGER, ranks - 1, MPI_COMM_WORLD, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call expect(all(table(2, :) == ranks - 1) .and. all(table(1, :) == rank), "the root's row")
  end subroutine

  subroutine one_sided()
    integer, asynchronous :: exposed(3), table(2, 3)
    type(MPI_Win) :: window
    exposed = [1, 2, 3] + 10 * rank
    table = 0
    call MPI_Win_create(exposed, 12_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window)
    call MPI_Win_fence(0, window)
    call MPI_Get(table(2, :), 3, MPI_INTEGER, ranks - 1, 0_MPI_ADDRESS_KIND, 3, MPI_INTEGER, window)
    call MPI_Win_fence(0, window)
    call expect(all(table(2, :) == [1, 2, 3] + 10 * (ranks - 1)) .and. all(table(1, :) == 0), "a row by MPI_Get")
    call MPI_Win_free(window)
  end subroutine

  subroutine refusals()
    integer :: sparse(8), code, class
    type(MPI_Win) :: window
    sparse = 0
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
    call MPI_Send(sparse(::2), 5, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, code)
    call MPI_Error_class(code, class)
    call expect(class == MPI_ERR_COUNT, "a count beyond the section to be refused")
    call MPI_Win_create(sparse(::2), 16_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, code)
    call MPI_Error_class(code, class)
    call expect(class == MPI_ERR_BUFFER, "a window with gaps to be refused")
  end subroutine
end program
