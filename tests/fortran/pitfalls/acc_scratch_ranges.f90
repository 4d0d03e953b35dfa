! Scratch arrays without a clause, of which each iteration fills other elements.
program scratch_ranges
  implicit none
  integer, parameter :: n = 500, nz = 12
  real(8) :: a(n, nz), b(n), fixed(nz), v(3)
  real(8), allocatable :: column(:), long(:), parts(:), c(:)
  integer :: i, j, k, d, top(n), bottom(n), first(n + 1)

  a = reshape([(mod(i*7, 23), i = 1, n*nz)], [n, nz])
  top = [(mod(i, 5) + 1, i = 1, n)]
  bottom = [(nz - mod(i, 3), i = 1, n)]
  allocate(column(nz), long(4200), c(40))

  !$acc parallel loop
  do i = 1, n
    fixed(top(i)) = a(i, 1)
    do k = top(i) + 1, nz
      fixed(k) = fixed(k - 1) + a(i, k)
    end do
    b(i) = fixed(nz)
  end do
  print '(f12.1)', sum(b)

  !$acc parallel loop
  do i = 1, n
    column(top(i):bottom(i)) = a(i, top(i):bottom(i))
    b(i) = sum(column(top(i):bottom(i)))
  end do
  print '(f12.1)', sum(b)

  !$acc parallel loop
  do i = 1, n
    d = mod(top(i), 3) + 1
    v(d) = a(i, 1)
    v(mod(d, 3) + 1) = 2
    v(mod(d + 1, 3) + 1) = 3
    b(i) = v(1) + 10*v(2) + 100*v(3)
  end do
  print '(f12.1)', sum(b)

  ! Too long to be copied on suspicion, but all iterations are sure to share its end.
  !$acc parallel loop gang vector
  do j = 1, 40
    long(j:4200) = a(j, 2)
    c(j) = sum(long(j:4200))
  end do
  print '(f12.1)', sum(c)

  ! These look the same, but each iteration has a part of its own, which the host must get.
  do d = 3, 30, 27
    first = [(1 + d*i, i = 0, n)]
    allocate(parts(d*n))
    !$acc parallel loop
    do i = 1, n
      parts(first(i):first(i + 1) - 1) = a(i, 3)
      b(i) = sum(parts(first(i):first(i + 1) - 1))
    end do
    print '(2f12.1)', sum(b), sum(parts)
    deallocate(parts)
  end do

  !$acc parallel loop gang
  do j = 1, nz
    !$acc loop vector
    do i = 1, n
      do k = 1, 3
        v(k) = a(i, j)*k
      end do
      a(i, j) = v(mod(i, 3) + 1)
    end do
  end do
  print '(f12.1)', sum(a)
end
