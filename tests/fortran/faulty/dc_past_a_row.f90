! The stray element lies in the next column, so it is inside the array's memory.
program rows
  implicit none
  real :: a(10, 10), b(10, 10)
  integer :: i, j
  a = 1
  do concurrent (j = 1:9, i = 1:10)
    b(i, j) = 0
    if (a(i, j) > 0) b(i, j) = a(i + 1, j) ! error: `a` is out of bounds in dimension 1: the index is 11
  end do
  print *, sum(b(:, :9))
end program
