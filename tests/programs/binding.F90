! A broadcast into a buffer that is one too short on rank 1, through the binding that BINDING names.
program binding
  use BINDING
  implicit none
  real, allocatable :: values(:)
  integer :: self, status

  call MPI_Init(status)
  call MPI_Comm_rank(MPI_COMM_WORLD, self, status)
  allocate (values(10 - self), source=0.0)
  call MPI_Bcast(values, 10, MPI_REAL, 0, MPI_COMM_WORLD, status)
  call MPI_Finalize(status)
end program
