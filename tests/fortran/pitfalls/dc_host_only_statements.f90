! Set-up loops written as do concurrent, which allocate components and fill strings, beside a numerical one.
program p
  implicit none
  type row
    real(8), allocatable :: v(:)
  end type
  type(row) :: r(4)
  real(8) :: a(4)
  integer :: i
  do concurrent (i=1:4) ! warning: runs on the host: device code can't allocate
    allocate(r(i)%v(i))
    r(i)%v = i
  end do
  do concurrent (i=1:4)
    a(i) = i
  end do
  print '(2f8.1)', sum(r(4)%v), sum(a)
end
