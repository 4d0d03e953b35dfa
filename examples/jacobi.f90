! Jacobi relaxation of a plate whose one edge is held hot.
program jacobi
  implicit none
  integer, parameter :: n = 128
  real(8), allocatable :: a(:,:), next(:,:)
  real(8) :: change
  integer :: i, j, sweep

  allocate(a(0:n+1, 0:n+1), next(n, n))
  a = 0
  a(0, :) = 100

  !$acc data copy(a) create(next)
  do sweep = 1, 1000
    change = 0
    !$acc parallel loop collapse(2) reduction(max:change)
    do j = 1, n
      do i = 1, n
        next(i,j) = 0.25d0*(a(i-1,j) + a(i+1,j) + a(i,j-1) + a(i,j+1))
        change = max(change, abs(next(i,j) - a(i,j)))
      end do
    end do
    !$acc kernels
    a(1:n, 1:n) = next
    !$acc end kernels
    if (change < 0.2d0) exit
  end do
  !$acc end data

  print '(A, I0, A, F8.5)', 'sweeps: ', sweep, ', mean: ', sum(a(1:n, 1:n))/n**2
end program
