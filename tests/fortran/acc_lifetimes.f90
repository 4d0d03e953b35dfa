! A mapping that the program forgets to end goes with its variable, and sequential atomics round as on the host.
module declared
  implicit none
  integer, allocatable :: old(:), new(:)
  integer, pointer :: p(:), q(:)
  !$acc declare create(old, new, p, q)
contains
  subroutine resize(array, n)
    integer, allocatable, intent(out) :: array(:)
    integer, intent(in) :: n
    allocate(array(n))
  end subroutine

  subroutine number(factor)
    integer, intent(in) :: factor
    integer :: i
    !$acc parallel loop present(new)
    do i = 1, size(new)
      new(i) = factor*i
    end do
  end subroutine

  ! What is declared stays on the device however it gets its memory.
  subroutine change_hands
    integer, allocatable :: spare(:)
    integer, pointer :: swap(:)
    integer :: n
    do n = 2, 3
      new = spread(0, 1, n)
      call number(n)
    end do
    call move_alloc(new, spare)
    call resize(new, 4)
    call number(10)
    call move_alloc(spare, old)
    !$acc update self(old, new)
    print *, old, new

    allocate(p(2), q(3))
    !$acc kernels
    p = 5
    !$acc end kernels
    swap => p
    p => q
    q => swap
    deallocate(p)
    !$acc update self(q)
    print *, q
  end subroutine
end module

program lifetimes
  use declared
  use openacc
  implicit none
  integer, allocatable :: heap(:)
  integer :: round, total

  do round = 1, 3
    call on_the_stack(round)
    allocate(heap(100), source=round)
    !$acc enter data copyin(heap(11:90))
    total = 0
    !$acc kernels
    total = sum(heap(11:90))
    !$acc end kernels
    print *, total
    deallocate(heap)
  end do
  call reallocated_by_assignment
  call atomics_in_order
  call widths
  call change_hands
contains
  subroutine on_the_stack(value)
    integer, intent(in) :: value
    integer :: a(50), b(value), i, total
    a = value
    b = 2*value
    !$acc enter data copyin(a)
    call acc_copyin(b)
    total = 0
    !$acc parallel loop reduction(+:total)
    do i = 1, 50
      total = total + a(i) + b(value)
    end do
    print *, total
  end subroutine

  subroutine reallocated_by_assignment
    integer, allocatable :: first(:), second(:)
    integer :: i, beyond
    allocate(first(4), source=1)
    !$acc enter data copyin(first)
    first = [(i, i = 1, 100)]
    allocate(second(4), source=7)
    beyond = 100000000
    !$acc parallel loop copy(second(1:beyond))
    do i = 1, 4
      second(i) = second(i) + 1
    end do
    print *, second
  end subroutine

  subroutine atomics_in_order
    real :: terms(200, 10), totals(200), wanted(200)
    integer :: i, j
    terms = reshape([(1.0/i, i = 1, 2000)], shape(terms))
    totals = 0
    wanted = 0
    !$acc parallel loop
    do i = 1, 200
      do j = 1, 10
        !$acc atomic
        totals(i) = totals(i) + terms(i, j)
      end do
    end do
    do j = 1, 10
      wanted = wanted + terms(:, j)
    end do
    print *, count(totals /= wanted)
  end subroutine

  subroutine widths
    integer :: a(300000), b(300000), i
    !$acc kernels num_workers(2) vector_length(32)
    do i = 1, size(a)
      a(i) = mod(i, 7)
    end do
    !$acc end kernels
    !$acc parallel
    b = a(size(a):1:-1)
    a = b + 1
    !$acc end parallel
    print *, a(1), sum(a)
  end subroutine
end program
