! Loops that are called parallel, but whose iterations read what their neighbours store.
program neighbours
  implicit none
  integer, parameter :: n = 5000
  real(8) :: a(n), b(n), f(0:n)
  integer :: i, k

  a = 1
  !$acc parallel loop
  do i = 2, n
    a(i) = a(i - 1) + 1 ! warning: read the elements of `a` that others store
  end do
  print '(f14.1)', sum(a)

  !$acc parallel loop
  do i = 1, n
    do k = -1, 0
      f(i + k) = a(i) + 3*k
    end do
    b(i) = f(i - 1)*2 + f(i) ! warning: read the elements of `f` that others store
  end do
  print '(f14.1)', sum(b)

  ! Every other element leaves the neighbours alone, with a step or with a condition.
  !$acc parallel loop
  do i = 2, n - 1, 2
    a(i) = a(i - 1) + a(i + 1)
  end do
  !$acc parallel loop
  do i = 2, n - 1
    if (mod(i, 2) == 1) a(i) = a(i - 1) + a(i + 1)
  end do
  print '(f14.1)', sum(a)
end
