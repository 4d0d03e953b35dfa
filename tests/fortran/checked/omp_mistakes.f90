! Mistakes that the program survives still make its exit status 1.
program mistakes
  implicit none
  integer, parameter :: n = 8
  integer :: a(n), b(n), next(n), i

  a = 1
  b = 0
  next = [(mod(i, 4) + 1, i = 1, n)]
  !$omp target teams distribute parallel do
  do i = 1, n
    a(next(i)) = i ! error: writes `a(2)`
  end do

  !$omp target teams distribute parallel do map(from: a)
  do i = 1, n
    a(i) = a(i) + 1 ! error: uninitialized read
  end do

  !$omp target teams distribute parallel do map(to: b)
  do i = 1, n
    b(i) = i
  end do
  !$omp target teams distribute parallel do
  do i = 1, n
    a(i) = b(i) ! warning: whose newer value was never copied out
  end do
end program
