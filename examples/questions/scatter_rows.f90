! Rank 0 deals a field out by rows, in two levels: first a band to the leader of each group of
! ranks, and then a part of that band to each member. docs/examples/scatterv.md finds its bug.
program scatter_rows
  use mpi
  implicit none
  integer, parameter :: columns = 12, rows = 31, groups = 2
  real, allocatable :: field(:), band(:), part(:)
  integer :: rank, group, leaders, members, member, member_count, band_rows, error, i

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  group = mod(rank, groups)
  call MPI_Comm_split(MPI_COMM_WORLD, group, rank, members, error)
  call MPI_Comm_rank(members, member, error)
  call MPI_Comm_size(members, member_count, error)
  call MPI_Comm_split(MPI_COMM_WORLD, merge(0, MPI_UNDEFINED, member == 0), rank, leaders, error)

  field = [(real(i), i = 1, merge(columns * rows, 0, rank == 0))]
  band_rows = share(rows, groups, group)
  allocate(band(columns * (rows / groups)))
  allocate(part(columns * share(band_rows, member_count, member)))
  if (member == 0) call deal(field, rows, band, leaders)
  call deal(band, band_rows, part, members)
  call MPI_Finalize(error)

contains

  ! How many of `total` rows go to `taker`. The first takers get one more each, until none is left.
  integer function share(total, takers, taker)
    integer, intent(in) :: total, takers, taker
    share = total / takers + merge(1, 0, taker < mod(total, takers))
  end function

  subroutine deal(whole, total, piece, comm)
    real, intent(in) :: whole(*)
    integer, intent(in) :: total, comm
    real, intent(out) :: piece(*)
    integer, allocatable :: counts(:), starts(:)
    integer :: takers, own, k
    call MPI_Comm_size(comm, takers, error)
    call MPI_Comm_rank(comm, own, error)
    counts = [(columns * share(total, takers, k), k = 0, takers - 1)]
    allocate(starts(takers))
    starts(1) = 0
    do k = 1, takers - 1
      starts(k + 1) = starts(k) + counts(k)
    end do
    call MPI_Scatterv(whole, counts, starts, MPI_REAL, piece, counts(own + 1), MPI_REAL, &
                      0, comm, error)
  end subroutine
end program
