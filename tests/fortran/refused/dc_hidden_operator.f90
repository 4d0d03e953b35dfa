program main
  integer :: i, top
  top = 0
  do concurrent (i=1:3) reduce(max:top) ! error: flang loses the operator
    call raise(top, i)
  end do
contains
  pure subroutine raise(x, y)
    integer, intent(inout) :: x
    integer, intent(in) :: y
    x = max(x, y)
  end subroutine
end program
