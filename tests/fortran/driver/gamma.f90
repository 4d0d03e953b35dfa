! Against the host's library. It is not among the programs for all targets, since emulated `f64` makes it large.
program main
  implicit none
  real(8) :: x(14), found(14, 2)
  integer :: i
  x = [5d0, 1d0, 2d0, 0.5d0, 1d-5, 3.7d0, 9.99d0, 19.9d0, 25.5d0, 171d0, -0.5d0, -1.5d0, -7.25d0, -30.2d0]
  !$acc parallel loop
  do i = 1, size(x)
    found(i, :) = [gamma(x(i)), log_gamma(x(i))]
  end do
  print *, int(found(1, 1)), all(abs(found(:, 1)/gamma(x) - 1) < 1d-13), &
    all(abs(found(:, 2) - log_gamma(x)) <= 1d-13*abs(log_gamma(x)))
end program
