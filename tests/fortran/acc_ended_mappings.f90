! A mapping ends with its variable. The next variable has the same address, and must not find the old values there.
module shapes
  implicit none
  type row
    integer, allocatable :: v(:)
  end type
  type table
    type(row) :: fixed(2)
    type(row), allocatable :: rows(:)
    integer, pointer :: lent(:) => null()
  end type
contains
  subroutine put(v)
    integer :: v(100)
    !$acc enter data copyin(v)
  end subroutine

  integer function total(v)
    integer :: v(100), s, i
    s = 0
    !$acc parallel loop copyin(v) reduction(+:s)
    do i = 1, 100
      s = s + v(i)
    end do
    total = s
  end function

  integer function with_component(k)
    integer :: k
    type(row) :: y
    allocate (y%v(100), source=k)
    !$acc enter data copyin(y%v)
    with_component = total(y%v)
  end function

  integer function with_array(k, n)
    integer :: k, n, fixed(100), automatic(n)
    fixed = k
    automatic = 10*k
    call put(fixed)
    call put(automatic)
    with_array = total(fixed) + total(automatic)
  end function
end module

program ended_mappings
  use shapes
  implicit none
  type(table), allocatable :: t
  type(row) :: x, y
  integer, target :: kept(100)
  integer :: k, totals(5)
  kept = 1
  call put(kept)
  do k = 1, 3
    allocate (t)
    allocate (t%rows(2))
    allocate (t%rows(2)%v(100), t%fixed(2)%v(100), source=k)
    t%lent => kept
    call put(t%rows(2)%v)
    call put(t%fixed(2)%v)
    totals(1) = total(t%rows(2)%v) + total(t%fixed(2)%v)
    deallocate (t)

    y%v = spread(k, 1, 100)
    x = y
    call put(x%v)
    totals(2) = total(x%v)
    totals(3) = with_component(k)
    totals(4) = with_array(k, 100)
    block
      integer :: b(100)
      b = k
      !$acc enter data copyin(b)
      totals(5) = total(b)
    end block
    print *, totals
  end do
  ! What a pointer component pointed to is still there.
  !$acc update self(kept)
end program
