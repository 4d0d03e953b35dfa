! A stencil maps only the interior of an array and reads one element beyond it (a user's mistake).
program p
  real(8) :: a(100), b(100)
  integer :: i
  a = 1; b = 0
  !$acc parallel loop copyin(a(2:99)) copy(b)
  do i = 2, 99
    b(i) = a(i-1) + a(i+1) ! error: `a` is out of bounds in dimension 1: the index is 1, and the device has 2 to 99
  end do
  print '(f8.1)', sum(b)
end
