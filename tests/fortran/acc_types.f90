! Integers, reals, logicals and complex numbers of each kind, strings, and derived types.
module shapes
  implicit none
  type point
    integer(1) :: tag
    real(8) :: at(2)
    complex :: phase
    logical(2) :: seen
  end type
  type, extends(point) :: marked
    character(3) :: label
    integer(2) :: count
  end type
  type patch
    integer(1) :: level
    type(point), allocatable :: points(:)
    integer :: scale
    integer, allocatable :: cells(:, :)
  end type
contains
  pure type(point) function moved(p, by)
    !$acc routine seq
    type(point), intent(in) :: p
    real(8), value :: by
    moved = point(p%tag + 1_1, p%at + by, conjg(p%phase), .not. p%seen)
  end function
end module

program main
  use shapes
  implicit none
  integer, parameter :: n = 7
  type(marked) :: m(n)
  type(point) :: scratch
  type(patch) :: patches(2)
  integer(1) :: tiny(n)
  integer(8) :: big(n)
  logical(1) :: flags(n)
  complex(8) :: z(n), total, factor
  integer :: i, which

  do i = 1, n
    m(i) = marked(int(i, 1), [i, -i]*0.5d0, cmplx(i, 1), i > 3, merge('abc', 'xy ', i > 2), int(10*i, 2))
    z(i) = cmplx(i, 2 - i, 8)
  end do
  total = (1, 1)
  factor = (0.5d0, -2)
  !$acc parallel loop private(scratch) reduction(+:total)
  do i = 1, n
    scratch = moved(m(i)%point, 0.25d0*i)
    m(i)%point = scratch
    if (m(i)%label == 'xy') m(i)%label(2:3) = 'zw'
    m(i)%count = m(i)%count - m(i)%tag
    tiny(i) = int(-15*i, 1)
    big(i) = 3000000000_8*tiny(i) + ishft(1_8, 40 + i)
    flags(i) = btest(i, 1) .neqv. scratch%seen
    z(i) = z(i)**3/factor + sqrt(z(i))*abs(z(i)) + z(i)**(i - 4)
    z(i)%im = z(i)%im + m(i)%phase%re
    total = total + z(i)
  end do
  do i = 1, n
    print '(I3, 4F7.2, L2, 1X, A, 2I5, I18, L2)', m(i)%tag, m(i)%at, m(i)%phase, m(i)%seen, m(i)%label, m(i)%count, &
      tiny(i), big(i), flags(i)
  end do
  print '(2ES22.13)', z, total

  do i = 1, 2
    allocate(patches(i)%points(0:n), patches(i)%cells(2, -1:n))
    patches(i)%points = m(i)%point
    patches(i)%cells = i
    patches(i)%scale = 10**i
  end do
  which = 2
  !$acc enter data copyin(patches)
  !$acc enter data copyin(patches(which)%points, patches(which)%cells)
  !$acc kernels present(patches)
  patches(which)%points%tag = 9_1
  do i = 0, n
    patches(which)%cells(2, i - 1) = i*patches(which)%scale + patches(which)%points(i)%tag
  end do
  !$acc end kernels
  !$acc exit data copyout(patches(which)%points, patches(which)%cells)
  !$acc exit data delete(patches)
  print '(9I5)', patches(2)%cells, patches(2)%points%tag
end program
