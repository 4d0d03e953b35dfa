! Arrays stay on the device between regions. With an argument, the host meddles with them.
module steps
  implicit none
  integer, parameter :: n = 1000
  real(8), allocatable :: source(:)
contains
  subroutine smooth(from, to)
    real(8), intent(in) :: from(n)
    real(8), intent(inout) :: to(n)
    real(8) :: slope(n)
    integer :: i
    do concurrent (i = 2:n - 1)
      slope(i) = from(i + 1) - 2 * from(i) + from(i - 1)
    end do
    do concurrent (i = 2:n - 1)
      to(i) = from(i) + slope(i) / 4 + source(i)
    end do
  end subroutine

  subroutine stir()
    source(7) = source(7) + 1
  end subroutine
end module

program time_loop
  use steps
  implicit none
  real(8), target :: u(n), v(n)
  real(8), pointer :: old(:), new(:), spare(:)
  real(8) :: history(20)
  integer :: i, step
  logical :: meddles

  meddles = command_argument_count() > 0
  allocate(source(n), source=0.125d0)
  u = [(mod(i, 16), i = 1, n)]
  v = u
  old => u
  new => v
  step = 0
  do while (step < 20)
    step = step + 1
    call smooth(old, new)
    spare => old
    old => new
    new => spare
    history(step) = step
    if (.not. meddles) cycle
    select case (step)
    case (2)
      history(step) = old(9)
    case (4)
      u(500) = 64
    case (6)
      call stir()
    case (8)
      old(2:9) = old(2:9) / 2
    case (10)
      deallocate(source)
      allocate(source(n), source=0.25d0)
    case (12)
      call double(v(3))
    case (14)
      print '(3f12.6)', old(2:4)
    case (16)
      source = [source(2:), 1d0, 2d0]
    case (18)
      history(step) = maxval(new)
    end select
  end do
  print '(3f14.6)', sum(u), sum(v), sum(history)
contains
  subroutine double(x)
    real(8), intent(inout) :: x
    x = 2 * x
  end subroutine
end program
