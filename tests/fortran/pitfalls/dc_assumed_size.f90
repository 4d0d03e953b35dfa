! A do concurrent loop over assumed-size dummy arrays.
subroutine scale(n, a, b)
  implicit none
  integer :: n, i
  real(8) :: a(*), b(2,*)
  do concurrent (i=1:n) ! warning: runs on the host: the size of `a` is assumed
    a(i) = 2*a(i) + b(2,i)
  end do
end subroutine
program p
  real(8) :: a(10), b(2,10)
  a = 1; b = 3
  call scale(10, a, b)
  print '(f10.1)', sum(a)
end
