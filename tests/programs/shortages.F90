! shortages memory|disk: rank 1 runs out of that, and Fortran's run-time library ends it.
program shortages
  use mpi
  use, intrinsic :: iso_fortran_env, only: int64
  implicit none
  integer :: error, self, unit
  character(9) :: what
  real, allocatable :: field(:)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, self, error)
  call get_command_argument(1, what)
  if (self == 1) then
    allocate(field(merge(2_int64**60, 10_int64**6, what == 'memory')))
    field = 1
    open(newunit=unit, file='/dev/full', access='stream')
    write(unit) field
  end if
  call MPI_Finalize(error)
end program
