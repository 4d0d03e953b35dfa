! Branches in parallel loops, intrinsics, array syntax, and reductions of arrays, sections and logicals.
program main
  implicit none
  integer, parameter :: n = 9, m = 4
  integer :: grid(n, m), bins(0:5), rows(8), i, j, k, stride, seed(3)
  real(8) :: x(n), v(3), rotation(3, 3), found(n, 4), total
  real(8), allocatable :: a(:), b(:)
  logical :: is_all, is_any, is_even

  grid = 0
  stride = -2
  !$acc parallel loop collapse(2)
  do j = 1, m
    do i = n, 1, stride
      select case (i + j)
      case (:3, 7)
        grid(i, j) = -1
      case (4:6)
        cycle
      case (11:)
        grid(i, j) = 50
      case default
        do k = 1, 10
          if (k*k > i*j) exit
        end do
        grid(i, j) = k
      end select
      grid(i, j) = grid(i, j) + 100
    end do
  end do
  print '(9I5)', grid

  x = [(1.7d0*i - 8, i = 1, n)]
  rotation = reshape([0, 1, 0, -1, 0, 0, 0, 0, 2], [3, 3])
  !$acc parallel loop private(v)
  do i = 1, n
    v = [x(i), 1d0, -2d0]
    v = matmul(rotation, v)
    where (v < 0) v = v/2
    found(i, 1) = norm2(v) + maxval(v) + dot_product(v, v) + sum(maxloc(v)) + count(v > 0)
    found(i, 2) = mod(x(i), 2d0) + modulo(x(i), -3d0) + nint(x(i)) + floor(x(i)) + aint(x(i)) + sign(2d0, x(i))
    found(i, 3) = hypot(x(i), 1d0) + atan2(x(i), 2d0) + erf(x(i)) + tanh(x(i)) + x(i)**(i - 3) + dim(x(i), 1d0)
    found(i, 4) = modulo(-i, 4) + ishftc(i, -2, 5) + popcnt(i) + 2**i + ibits(transfer(real(x(i)), 0), 23, 8)
  end do
  print '(4ES22.13)', found

  bins = 1
  rows = -1
  seed = [5, 6, 7]
  is_all = .true.
  is_any = .false.
  is_even = .true.
  !$acc parallel loop reduction(+:bins) reduction(max:rows(3:5)) firstprivate(seed) &
  !$acc   reduction(.and.:is_all) reduction(.or.:is_any) reduction(.eqv.:is_even)
  do i = 1, 301
    bins(mod(i*i, 6)) = bins(mod(i*i, 6)) + seed(mod(i, 3) + 1)
    rows(3 + mod(i, 3)) = max(rows(3 + mod(i, 3)), mod(37*i, 1000))
    is_all = is_all .and. i < 400
    is_any = is_any .or. i == 77
    is_even = is_even .eqv. i > 3
  end do
  print '(14I5, 3L2)', bins, rows, is_all, is_any, is_even

  a = x
  b = 2*x
  !$acc kernels
  do k = 1, 3
    a = a(n:1:-1) + b
    b(2:) = b(:n - 1)
  end do
  total = sum(a*b) + maxval(a)
  !$acc end kernels
  print '(3ES22.13)', a, total
end program
