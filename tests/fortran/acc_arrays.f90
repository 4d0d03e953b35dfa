! Every kind of array in a region: assumed-shape with strides, pointers, assumed-size, sections, common blocks,
! and dummy arguments of another shape than their actual argument.
module arrays
  implicit none
  real, parameter :: weights(-1:1) = [0.25, 0.5, 0.25]
contains
  subroutine scale_strided(x, factor)
    integer :: x(0:, -2:), factor, i, j
    !$acc parallel loop collapse(2)
    do j = lbound(x, 2), ubound(x, 2)
      do i = 0, size(x, 1) - 1
        x(i, j) = x(i, j)*factor + i - j
      end do
    end do
  end subroutine

  subroutine fill_assumed_size(x, rows, columns)
    integer :: rows, columns, x(rows, *), i, j
    !$acc parallel loop copy(x(:, 2:columns))
    do j = 2, columns
      do i = 1, rows
        x(i, j) = x(i, j) + 100*j
      end do
    end do
  end subroutine

  integer function weighted(v, n)
    !$acc routine seq
    integer :: n, v(n), k
    weighted = 0
    do k = 1, n
      weighted = weighted + k*v(k)
    end do
  end function

  integer function corner(m, rows)
    !$acc routine seq
    integer :: rows, m(rows, 2)
    corner = m(rows, 2) - m(1, 2)
  end function

  integer function passes_on(v, bonus)
    !$acc routine seq
    integer :: v(:)
    integer, optional :: bonus
    passes_on = weighted(v, size(v))
    if (present(bonus)) passes_on = passes_on + bonus
  end function

  subroutine add_optional(x, y)
    integer :: x(:), i
    integer, optional :: y(:)
    !$acc parallel loop
    do i = 1, size(x)
      if (present(y)) x(i) = x(i) + y(i)
      x(i) = x(i) + 1
    end do
  end subroutine
end module

program main
  use arrays
  implicit none
  integer, target :: a(6, 8)
  integer, pointer :: p(:, :)
  integer, allocatable :: never(:)
  integer :: r(8, 5), i, j, shift, table(4), line(12)
  real :: smooth(10)
  common /block/ shift, table
  a = reshape([(mod(7*i, 23), i = 1, 48)], shape(a))
  line = [(i*i, i = 1, 12)]

  call scale_strided(a(6:1:-2, 2:8:3), 3)
  call fill_assumed_size(a, 6, 5)
  p(-1:, 3:) => a(2:5, ::2)
  shift = 5
  table = [4, 3, 2, 1]
  !$acc parallel loop
  do j = 6, 3, -1
    p(0, j) = p(-1, j) + table(j - 2)*shift
    if (allocated(never)) p(0, j) = never(j)
  end do
  print '(8I6)', a

  !$acc parallel loop copyout(r)
  do j = 1, 8
    r(j, 1) = weighted(a(:, j), 6)
    r(j, 2) = weighted(a(3, min(j, 6)), 9)
    r(j, 3) = corner(line(j/2 + 1), 3) + corner(a, 2*j)
    r(j, 4) = passes_on(a(mod(j, 6) + 1, :))
    r(j, 5) = passes_on(a(5:1:-2, j), j)
  end do
  print '(8I7)', r

  call add_optional(line(:6))
  call add_optional(line(:6), line(7:))
  print '(12I5)', line

  !$acc parallel loop
  do i = 1, 10
    smooth(i) = sum(weights*line(i:i + 2))
  end do
  print '(10F8.2)', smooth
end program
