! What looks like a mistake, and is none.
program blameless
  implicit none
  integer, parameter :: n = 8
  real, allocatable :: scratch(:), other(:)
  real :: a(n), b(n), best
  integer :: halo(n), i
  character(8) :: text
  logical :: is_first

  a = 1
  !$acc parallel loop copyout(b)
  do i = 1, n
    b(i) = merge(a(i - 1), 0.0, i > 1)
  end do

  !$acc serial create(best) private(is_first)
  is_first = .true.
  do i = 1, n
    if (is_first .or. b(i) > best) best = b(i)
    is_first = .false.
  end do
  a(1) = best
  !$acc end serial

  ! The host stores the value that it already has, over data that the device has changed.
  !$acc parallel loop copyin(a)
  do i = 1, n
    a(i) = 5
  end do
  a = 1
  print *, sum(a)

  ! flang's runtime stores one element beside those that the device has changed.
  halo = 0
  text = '7'
  !$acc data copy(halo)
  !$acc parallel loop
  do i = 2, n
    halo(i) = i
  end do
  read (text, *) halo(1)
  !$acc update device(halo(1:1))
  !$acc parallel loop
  do i = 1, n
    halo(i) = halo(i) + 1
  end do
  !$acc end data
  print *, halo

  ! Another variable gets the memory of one that was stale.
  allocate(scratch(n), source=0.0)
  !$acc parallel loop copyin(scratch)
  do i = 1, n
    scratch(i) = i
  end do
  deallocate(scratch)
  allocate(other(n), source=0.0)
  print *, other
end program
