! What flang leaves to its runtime library, and the less usual ways to pass arguments.
module parts
  implicit none
  type :: tally
    integer :: count = 7, unset
  end type
  type :: cell
    real(8) :: weight(2) = 3
    type(tally) :: sides(2)
  end type
contains
  ! The actual argument has strides, so what follows an element is not next to it in memory.
  subroutine outer(b, total)
    !$acc routine seq
    real(8) :: b(4), total
    total = sum(b(2:3))
    call inner(b(2), total)
    call square(b, total)
  end subroutine

  subroutine inner(b, total)
    !$acc routine seq
    real(8) :: b(2), total
    total = total + 10*b(2)
  end subroutine

  subroutine square(b, total)
    !$acc routine seq
    real(8) :: b(2, 2), total
    total = total + 100*b(1, 2)
  end subroutine

  function ramp(length, top)
    !$acc routine seq
    integer :: length, top, j
    real(8) :: ramp(length)
    ramp = 1
    if (top > 3) return
    do concurrent (j=1:length)
      ramp(j) = j*top
    end do
  end function

  subroutine forward(total, side, extra)
    !$acc routine seq
    real(8) :: total
    character(*) :: side
    real(8), optional :: extra(:)
    type(cell) :: fresh(2)
    if (side == 'left') total = total + fresh(2)%sides(2)%count*fresh(1)%weight(2)
    call add(extra)
  contains
    subroutine add(pair)
      !$acc routine seq
      real(8), optional :: pair(2)
      if (present(pair)) total = total + pair(2)
    end subroutine
  end subroutine
end module

program main
  use ieee_arithmetic
  use parts
  implicit none
  integer, parameter :: n = 6
  real(8), target :: a(4, n)
  real(8) :: x(n), r(n, 6), t(4), extremes(2)
  real(8), pointer :: column(:)
  type :: patch
    integer :: tag
    real(8) :: corner(3, 2)
  end type
  type(patch) :: blocks(n)
  integer :: i, j, length, found(n, 3), positive

  a = reshape([(mod(7*i, 11) - 3.5d0, i=1, 4*n)], shape(a))
  x = [-2.5d0, 0.3d0, 1d0, 5d0, 12.25d0, 40d0]
  length = 3
  blocks = [(patch(i, i*a(1:3, 1:2)), i=1, n)]

  !$acc parallel loop private(t, column)
  do i = 1, n
    call outer(a(1 + i/2, 1:4), r(i, 1))
    call forward(r(i, 1), 'left')
    call forward(r(i, 1), 'right', a(:, i))
    t = [a(1:2, i), x(i), 1d0]
    r(i, 2) = sum(ramp(length, i)) + sum(spread(t, 2, 2)*a(:, 1:2))
    forall (j=3:4) r(i, j) = j*r(i, 2)
    r(i, 5) = scale(fraction(x(i)), i) + spacing(x(i))*1d15 + (nearest(x(i), 1d0) - x(i))*1d15
    r(i, 6) = 0
    do j = 1, 2
      column => a(:, j)
      r(i, 6) = r(i, 6) + column(2)
    end do
    do j = 10, i, -3
      column => a(2, :)
      r(i, 6) = r(i, 6) + column(i)
    end do
    found(i, 1) = j
    found(i, 2) = findloc(a(:, i) > 0, .true., dim=1) + 10*size(a(:, 1:i), 1 + mod(i, 2))
    found(i, 3) = exponent(x(i)) + merge(100, 0, ieee_is_negative(x(i)))
    if (x(i) > 100) stop 'too large'
    if (i == 2) print *, '100% at ', i, x(i), i > 1, a(:, i), (found(i, j), j=1, length)
  end do
  print *, r, found

  !$acc parallel loop
  do i = 1, n
    !$acc loop seq
    do j = 1, 4
      if (a(j, i) > 2) exit
    end do
    x(i) = j*x(i) + maxval(abs(a(2, 2:j + 1))) + minval(abs(a(1:1 + i/2, i)))
    call square(blocks(i)%corner(2, 1), x(i))
  end do
  print *, x

  !$acc kernels
  forall (j=1:4, i=1:n) a(j, i) = a(j, i) + i
  extremes(1) = maxval(abs(a)) + norm2(a)
  extremes(2) = sum(a, mask=a > 1)
  positive = count(a > 0)
  !$acc end kernels
  print *, extremes, positive
end program
