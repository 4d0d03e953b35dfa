! Only the host can allocate a variable that it shares.
program allocating_assignment
  implicit none
  real(8), allocatable :: w(:)
  real(8) :: e(20), x(3, 20)
  integer :: i

  x = 1
  do concurrent (i = 1:20) ! warning: may have to allocate its variable
    w = x(:, i)*i
    e(i) = sum(w)
  end do
  do concurrent (i = 1:20)
    e(i) = 2*e(i)
  end do
  print '(f9.1)', sum(e)
end
