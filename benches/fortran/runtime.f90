! Times what the runtime does for a program, and prints a row for each. Its status is 1 if a target is missed.
! With the argument `large` it also maps an array of 1.5 GiB, which only a card can bind.
program runtime
  use openacc
  implicit none
  interface
    integer function usleep(microseconds) bind(c)
      integer, value :: microseconds
    end function
  end interface
  logical :: holds = .true.
  character(8) :: argument

  call get_command_argument(1, argument)
  print '(a)', '| Work | Gangplank | Baseline | Ratio | Target |', '|---|---|---|---|---|'
  call faces()
  call overlap()
  call launches()
  call bandwidth(merge(384, 16, argument == 'large')*1024*1024)
  if (.not. holds) stop 1

contains

  ! Reading a clock waits for the device.
  real(8) function now()
    integer(8) :: count, rate
    call system_clock(count, rate)
    now = real(count, 8)/rate
  end function

  subroutine compare(work, ours, baseline, most)
    character(*) :: work
    real(8) :: ours, baseline, most
    character(11) :: verdict
    verdict = merge('           ', ' **missed**', ours <= most*baseline)
    holds = holds .and. ours <= most*baseline
    print '(3a, f0.3, a, f0.3, a, f5.3, a, f4.2, 3a)', '| ', work, ' | ', 1d3*ours, ' ms | ', 1d3*baseline, ' ms | ', &
      ours/baseline, 'x | ≤ ', most, 'x', trim(verdict), ' |'
  end subroutine

  subroutine show(work, figure, unit)
    character(*) :: work, unit
    real(8) :: figure
    print '(3a, f0.1, 3a)', '| ', work, ' | ', figure, ' ', unit, ' | | | |'
  end subroutine

  ! The face has 65,536 runs of one element. Each figure is the best of 5.
  subroutine faces()
    real, allocatable :: a(:,:,:)
    real(8) :: times(0:4), best(4)
    integer :: turn
    allocate(a(64, 256, 256), source=1.0)
    best = huge(best)
    !$acc data copyin(a)
    do turn = 1, 5
      a(1,:,:) = turn + 1
      times(0) = now()
      !$acc update device(a(1:1,:,:))
      times(1) = now()
      !$acc update self(a)
      times(2) = now()
      !$acc update device(a)
      times(3) = now()
      !$acc update self(a(1:1,:,:))
      times(4) = now()
      best = min(best, times(1:4) - times(0:3))
      if (any(a(1,:,:) /= turn + 1) .or. any(a(2:,:,:) /= 1)) error stop 'a face is wrong'
    end do
    !$acc end data
    call compare('`update device` of a face, against its array of 16 MiB', best(1), best(3), 1d0)
    call compare('`update self` of the same', best(4), best(2), 1d0)
  end subroutine

  subroutine churn(a, rounds)
    integer :: a(:), rounds, i, k, state
    !$acc parallel loop async(1) present(a) private(state)
    do i = 1, size(a)
      state = a(i)
      !$acc loop seq
      do k = 1, rounds
        state = ieor(ishft(state, -1), iand(-iand(state, 1), 1234567891))
      end do
      a(i) = state
    end do
  end subroutine

  ! The kernel is first seen to be short, so only its `async` can start it.
  subroutine overlap()
    integer, allocatable :: a(:)
    real(8) :: start, alone, left
    integer :: turn
    allocate(a(131072), source=1)
    !$acc data copy(a)
    do turn = 1, 3
      call churn(a, 1)
      !$acc wait
    end do
    start = now()
    call churn(a, 20000)
    if (usleep(2000000) /= 0) error stop 'the sleep was cut short'
    left = now() - start - 2
    start = now()
    call churn(a, 20000)
    alone = now() - start
    !$acc end data
    call compare('What an `async` kernel adds to 2 s on the host, against the kernel alone', left, alone, 0.5d0)
  end subroutine

  subroutine launches()
    integer, parameter :: steps = 10000
    real :: a(1024)
    real(8) :: start, plain
    integer :: step, i
    a = 0
    !$acc data copy(a)
    do step = -100, steps
      if (step == 1) start = now()
      !$acc parallel loop
      do i = 1, size(a)
        a(i) = a(i) + 1
      end do
    end do
    plain = now() - start
    do step = -100, steps
      if (step == 1) start = now()
      !$acc parallel loop async(1)
      do i = 1, size(a)
        a(i) = a(i) + 1
      end do
    end do
    call show('A small launch', 1d6*plain/steps, 'µs')
    call show('The same with `async`', 1d6*(now() - start)/steps, 'µs')
    !$acc end data
    if (any(a /= 2*(steps + 101))) error stop 'a launch is missing'
  end subroutine

  subroutine bandwidth(n)
    integer :: n, i
    integer, allocatable :: a(:)
    real(8) :: start, up, down
    character(16) :: amount
    allocate(a(n), source=1)
    !$acc data copyin(a)
    start = now()
    !$acc update device(a)
    up = now() - start
    !$acc parallel loop
    do i = 1, n
      a(i) = a(i) + i
    end do
    start = now()
    !$acc update self(a)
    down = now() - start
    !$acc end data
    do i = 1, n
      if (a(i) /= i + 1) error stop 'a large array is wrong'
    end do
    write (amount, '(i0, a)') n/262144, ' MiB'
    call show('`update device` of '//trim(amount), 4d-9*n/up, 'GB/s')
    call show('`update self` of the same', 4d-9*n/down, 'GB/s')
  end subroutine
end program
