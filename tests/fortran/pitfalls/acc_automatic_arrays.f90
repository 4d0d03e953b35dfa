! Automatic arrays whose sizes only the device knows, and output with formats.
module columns
  implicit none
contains
  real(8) function corner(m, n)
    !$acc routine seq
    integer, intent(in) :: m, n
    real(8) :: w(m, 0:n)
    integer :: i, j
    do j = 0, n
      do i = 1, m
        w(i, j) = i + 10 * j
      end do
    end do
    corner = last(size(w), w) + sum(w)
  end function

  real(8) function last(n, x)
    !$acc routine seq
    integer, intent(in) :: n
    real(8), intent(in) :: x(n)
    last = x(n) + x((n + 1) / 2)
  end function
end module

program automatic_arrays
  use columns
  implicit none
  integer :: top(9), bottom(9), j, k, unit
  real(8) :: found(9)
  character(80) :: line
  character(4) :: word

  word = 'deep'
  top = [(mod(j, 3) - 1, j = 1, 9)]
  !$acc data create(bottom)
  !$acc parallel loop
  do j = 1, 9
    bottom(j) = 2 + mod(5 * j, 7)
  end do
  open(newunit=unit, status='scratch')
  !$acc parallel loop
  do j = 1, 9
    found(j) = corner(bottom(j) - top(j) + 1, min(j, 4))
    if (j == 4) then
      write(*, '(a, i0, 1x, a, l2, es12.4, f6.2)') 'column=', j, word, j > 3, found(j), 0.5 * j
      write(*, 10, advance='no') (k * j, k = 1, bottom(j))
      print '(2f5.1, i21)', cmplx(j, -1), huge(1_8)
    end if
    write(unit, '(*(i3))') j, (j, k = 1, j)
  end do
  !$acc end data
10 format('row:', *(i3.3, :, ','))
  print '(9f8.1)', found

  ! The lines come in any order, but each is whole.
  rewind(unit)
  top = 0
  do k = 1, 9
    read(unit, '(a)') line
    read(line, *) j
    if (line == repeat(line(:3), j + 1)) top(j) = top(j) + 1
  end do
  print '(9i2)', top
end program
