! Allocatable and pointer components that the device picks, and pointers that a branch chooses.
module fields
  implicit none
  type field
    real(8), pointer :: f(:,:) => null()
  end type
  type cell
    integer :: tag
    real(8) :: mass(2)
    integer, allocatable :: links(:)
  end type
  type patch
    type(cell), allocatable :: cells(:)
  end type
contains
  real(8) function total(n, x)
    !$acc routine seq
    integer, intent(in) :: n
    real(8), intent(in) :: x(n)
    total = sum(x)
  end function

  subroutine advance(q, m)
    type(field), intent(inout) :: q(0:)
    integer, intent(in) :: m
    integer :: v, i, j
    !$acc parallel loop collapse(2) default(present)
    do v = 1, 2
      do j = 1, m
        do i = lbound(q(v)%f, 1), ubound(q(v)%f, 1)
          q(v)%f(i, j) = q(v)%f(i, j) + q(0)%f(1, j) * i + v
        end do
      end do
    end do
  end subroutine
end module

program picked_components
  use fields
  implicit none
  type(field) :: q(0:3)
  type(patch), allocatable :: patches(:)
  real(8), target :: wide(8, 4), a(6), b(0:11)
  real(8), pointer :: p(:), r(:)
  real(8) :: sums(4), picked(6)
  integer :: i, j, k, step

  ! The fields differ in their bounds, one has strides, and one is missing.
  allocate(q(0)%f(1, 4), q(1)%f(-2:3, 4))
  wide = 1
  q(2)%f => wide(1::2, :)
  q(0)%f(1, :) = [1, 2, 3, 4]
  q(1)%f = 0
  !$acc enter data copyin(q, q(0)%f, q(1)%f, wide)
  do step = 1, 3
    call advance(q, 4)
  end do
  !$acc exit data delete(q(0)%f)
  !$acc parallel loop copyout(sums)
  do i = 1, 3
    sums(i) = -1
    if (associated(q(i)%f)) sums(i) = sum(q(i)%f) + size(q(i)%f)
  end do
  !$acc exit data copyout(q(1)%f, wide) delete(q)
  print '(5f9.1)', sums(:3), sum(q(1)%f), sum(wide)

  ! Two levels, without any clause.
  allocate(patches(4))
  do i = 1, 3
    allocate(patches(i)%cells(0:i))
    do j = 0, i
      patches(i)%cells(j)%tag = 10 * i + j
      patches(i)%cells(j)%mass = [i, j]
      patches(i)%cells(j)%links = [(k * i, k = 1, j)]
    end do
  end do
  do step = 1, 2
    !$acc parallel loop
    do i = 1, 4
      sums(i) = 0
      if (.not. allocated(patches(i)%cells)) cycle
      do j = 0, ubound(patches(i)%cells, 1)
        associate (c => patches(i)%cells(j))
          c%links = c%links + c%tag
          c%mass(2) = c%mass(2) + sum(c%links)
          sums(i) = sums(i) + total(2, c%mass)
        end associate
      end do
    end do
    patches(2)%cells(1)%links(1) = 1000
  end do
  print '(4f9.1, 3i5)', sums, patches(3)%cells(3)%links

  a = [(i, i = 1, 6)]
  b = [(100 * i, i = 0, 11)]
  !$acc parallel loop private(p, r)
  do i = 1, 6
    p => a
    select case (mod(i, 3))
    case (0)
      p => b(1::2)
    case (1)
      if (i > 1) p => b(i:i + 5)
    end select
    r => p(2:)
    picked(i) = total(size(r), r) + p(i)
  end do
  !$acc parallel loop private(p)
  do i = 1, 6
    if (picked(i) > 100) then
      p => a
    else
      p => b
    end if
    p(i) = -i
  end do
  print '(8f8.1)', picked, sum(a), sum(b)
end program
