! Data clauses on every kind of variable, and regions that an `if` keeps on the host.
module state
  implicit none
  integer :: weights(3) = [1, 10, 100]
  integer, allocatable :: counts(:)
  !$acc declare copyin(weights) create(counts)
  type field
    integer :: length
    integer, allocatable :: values(:)
  end type
contains
  subroutine double_columns(a, rows, extra)
    integer, intent(in) :: rows
    integer :: a(rows, *), i
    integer, optional :: extra(:)
    !$acc data copy(a(:, 2:3)) copyin(extra)
    !$acc parallel loop
    do i = 1, rows
      a(i, 2) = 2 * a(i, 2)
      a(i, 3) = 2 * a(i, 3)
    end do
    !$acc end data
  end subroutine

  subroutine negate(a)
    integer :: a(0:), i
    !$acc declare copy(a)
    !$acc parallel loop
    do i = 0, ubound(a, 1)
      a(i) = -a(i)
    end do
  end subroutine
end module

program data_clauses
  use state
  implicit none
  integer :: a(3, 4), i, j, t, total, scratch(-1:1)
  integer, allocatable :: shifted(:), never(:)
  integer, target :: first(4), second(4)
  integer, pointer :: p(:)
  type(field) :: f
  logical :: offloads

  a = reshape([(i, i = 1, 12)], [3, 4])
  call double_columns(a, 3)
  call negate(a(2, :))
  print '(12i4)', a

  !$acc data copyin(a) create(never)
  !$acc parallel loop collapse(2)
  do j = 1, 4
    do i = 3, 1, -1
      if (i == 1) a(i, j) = 100 * j
    end do
  end do
  !$acc update self(a(1, :))
  !$acc end data
  print '(12i4)', a

  allocate(counts(3))
  !$acc parallel loop present(counts)
  do i = 1, 3
    counts(i) = i * weights(i)
  end do
  !$acc update self(counts)
  print '(3i4)', counts
  deallocate(counts)

  ! The region ends with the data that it began with.
  first = 1
  second = 2
  p => first
  !$acc data copy(p)
  !$acc parallel loop
  do i = 1, 4
    p(i) = 7
  end do
  p => second
  !$acc end data
  print '(8i4)', first, second

  ! The device's copy of `f` has a descriptor from before the allocation.
  f%length = 2
  !$acc enter data copyin(f)
  f%values = [5, 6]
  !$acc exit data copyout(f)
  print '(3i4)', f%length, f%values

  allocate(shifted(-2:0), source=[4, 5, 6])
  do j = 1, 2
    offloads = j == 1
    t = 3
    total = 1000
    scratch = 9
    !$acc parallel loop if(offloads) firstprivate(shifted) private(scratch) reduction(+:total) copy(first)
    do i = 1, 4
      t = i
      scratch(-1) = t
      scratch(1) = shifted(-2)
      total = total + scratch(-1) * scratch(1)
      !$acc atomic update
      first(1) = 2 + first(1)
    end do
    print '(6i5)', t, total, scratch, first(1)
  end do
end program
