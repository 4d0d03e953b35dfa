! One mistake of each kind, none of which shows when the regions run on the host.
module settings
  implicit none
  integer :: width = 0
  !$acc declare create(width)
contains
  subroutine fill(x, n)
    integer :: n, i
    real :: x(n)
    !$acc parallel loop present(x)
    do i = 1, n
      x(i) = i
    end do
  end subroutine
end module

program mistakes
  use settings
  implicit none
  integer, parameter :: n = 8
  real, allocatable :: grid(:, :)
  real :: a(n), b(n), c(n), w(2), t, total
  integer :: bins(n), counts(2), i, j

  allocate(grid(0:3, -1:2))
  grid = 1
  a = 1
  bins = 1
  counts = 0

  !$acc parallel loop collapse(2)
  do j = 0, 2
    do i = 0, 3
      grid(i, j) = grid(i, j - 1) + 1 ! error: reads `grid(0, 0)`, which iteration [0, 0] writes
    end do
  end do

  !$acc parallel loop
  do i = 1, n
    counts(bins(i)) = counts(bins(i)) + 1 ! error: data race: iteration [1] reads `counts(1)`
  end do

  !$acc parallel loop create(b) copyout(c)
  do i = 2, n
    c(i) = b(i) ! error: uninitialized read: iteration [0] reads `b(2)`
  end do
  print *, c ! error: uninitialized read: the host reads `c`

  !$acc parallel loop private(t)
  do i = 1, n
    if (i /= 3) t = i
    a(i) = t + 1 ! error: uninitialized read: iteration [2] reads `t`
  end do

  b = 0
  !$acc data copyin(b)
  call fill(b, n)
  print *, b(2) ! warning: stale read: the host reads `b`
  !$acc update self(b)
  print *, b(2)
  b(5) = -1
  !$acc parallel loop
  do i = 1, n
    a(i) = b(i) ! warning: stale read: iteration [4] reads `b(5)`
  end do
  call fill(b, n)
  !$acc end data
  print *, sum(b) ! warning: stale read: the host reads `b`

  width = 3
  !$acc parallel loop ! warning: stale read: the device reads `width`
  do i = 1, n
    a(i) = width
  end do

  total = 0
  !$acc parallel loop copy(total)
  do i = 1, n
    total = total + a(i) ! warning: writes `total`, which all iterations share
  end do

  !$acc parallel loop
  do i = 1, n
    w(1) = i ! warning: writes `w`, which all iterations share
    a(i) = w(1)
  end do

  !$acc parallel loop copy(a(1:4))
  do i = 1, n
    a(i) = 0 ! error: `a(5)` is outside the section that is on the device
  end do
end program
