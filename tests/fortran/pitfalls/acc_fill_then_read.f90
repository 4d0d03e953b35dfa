! flang fills a whole array as one long row, which the next loop reads by columns.
program filled
  implicit none
  integer :: a(40, 40), b(1600), i
  a = 0
  !$acc kernels
  a = 3
  do i = 1, 1600
    b(i) = a(1 + mod(i, 40), 40)
  end do
  !$acc end kernels
  print *, sum(b)
end program
