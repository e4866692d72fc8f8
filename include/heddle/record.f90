! heddle/record.h for Fortran. Compile this file with your program.
module heddle_record
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_null_char
  implicit none
  private
  public :: record_open, record_call, record_return, record_before_barrier, record_after_barrier

  interface
    integer(c_int) function c_open(folder, rank) bind(c, name="heddle_record_open")
      import :: c_char, c_int
      character(kind=c_char), intent(in) :: folder(*)
      integer(c_int), value :: rank
    end function
    subroutine c_call(op, key, arg) bind(c, name="heddle_record_call")
      import :: c_char
      character(kind=c_char), intent(in) :: op(*), key(*), arg(*)
    end subroutine
    subroutine c_return(result) bind(c, name="heddle_record_return")
      import :: c_char
      character(kind=c_char), intent(in) :: result(*)
    end subroutine
    subroutine record_before_barrier() bind(c, name="heddle_record_before_barrier")
    end subroutine
    subroutine record_after_barrier() bind(c, name="heddle_record_after_barrier")
    end subroutine
  end interface

contains

  integer function record_open(folder, rank)
    character(*), intent(in) :: folder
    integer, intent(in) :: rank
    record_open = c_open(terminated(folder), int(rank, c_int))
  end function

  subroutine record_call(op, key, arg)
    character(*), intent(in) :: op
    character(*), intent(in), optional :: key, arg
    call c_call(terminated(op), terminated(key), terminated(arg))
  end subroutine

  subroutine record_return(result)
    character(*), intent(in), optional :: result
    call c_return(terminated(result))
  end subroutine

  function terminated(text)
    character(*), intent(in), optional :: text
    character(:), allocatable :: terminated
    terminated = c_null_char
    if (present(text)) terminated = trim(text) // c_null_char
  end function
end module
