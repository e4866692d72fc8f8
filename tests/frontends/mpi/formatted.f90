! While a send is pending, prints its buffer, which is right, or reads into it, which is not.
program formatted
  use mpi
  implicit none
  integer :: self, error, request
  integer, asynchronous :: items(2)
  character(8) :: how, text = '3 4'
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, self, error)
  call get_command_argument(1, how)
  items = 0
  if (self == 0) then
    call MPI_Isend(items, 2, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, request, error)
    if (how == 'print') print *, items
    if (how == 'read') read (text, *) items
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  else
    call MPI_Recv(items, 2, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end if
  call MPI_Finalize(error)
end program
