! An array over the limit of one binding, which kernels reach in pages.
program large_array
  implicit none
  integer, parameter :: m = 2**15, n = 1100
  integer, save :: a(m, 0:n)
  integer :: slopes(4, n), i, j, reach

  reach = 2
  !$acc data create(a)
  !$acc parallel loop
  do j = 0, n
    do i = 1, m, m/4
      a(i, j) = j*j + i
    end do
  end do
  !$acc parallel loop collapse(2) copyout(slopes)
  do j = 1, n
    do i = 1, 4
      slopes(i, j) = -a(1 + (i - 1)*(m/4), j - 1)
      if (j + reach <= n) slopes(i, j) = slopes(i, j) + a(1, j + reach)
    end do
  end do
  !$acc end data
  print *, sum(slopes), slopes(2, 511:514), slopes(4, n)
end program
