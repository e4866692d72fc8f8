! Records a queue that gives back the later of two values, and stops in the middle of an operation.
program recorded_queue
  use heddle_record
  implicit none
  character(12) :: text
  integer :: n

  if (record_open("records", 0) /= 0) stop 9
  do n = 1, 2
    write (text, *) n
    call record_call("enqueue", arg=text)
    call record_return()
  end do
  call record_call("dequeue")
  call record_return(text)
  call record_call("enqueue", arg="3")
end program
