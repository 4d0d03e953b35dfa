! More copies of a scratch array than a few blocks could get through.
program many_scratch_copies
  implicit none
  integer, parameter :: n = 20000, nz = 400
  real(8), allocatable :: a(:), w(:)
  integer :: i, k

  allocate(a(n), w(nz))
  a = 1
  !$acc parallel loop
  do i = 1, n
    do k = 1, nz
      w(k) = k*a(i)
    end do
    a(i) = w(mod(i, nz) + 1)
  end do
  print '(f12.1)', sum(a)
end
