! Prints the seconds that a triad and a stencil take, each followed by one of its results. `loops.mlir` does the same.
program loops
  implicit none
  integer, parameter :: repeats = 20
  real, allocatable :: a(:), b(:), c(:), old(:,:), new(:,:)
  integer :: n, side, i, j, round, repeat
  integer(8) :: start, finish, rate

  side = 2048 + command_argument_count()
  n = side*side
  allocate(a(n), b(n), c(n), old(side, side), new(side, side))
  do j = 1, side
    do i = 1, side
      old(i, j) = mod(i - 1 + 3*(j - 1), 11)
    end do
  end do
  b = reshape(old, [n])
  c = b
  !$acc enter data copyin(b, c, old) create(a, new)

  ! The first round has the driver compile the kernel.
  do round = 1, 2
    call system_clock(start, rate)
    do repeat = 1, repeats
      !$acc parallel loop default(present)
      do i = 1, n
        a(i) = b(i) + 3*c(i)
      end do
    end do
    !$acc update self(a(6:6))
    call system_clock(finish)
  end do
  print *, real(finish - start, 8)/rate/repeats, a(6)

  do round = 1, 2
    call system_clock(start, rate)
    do repeat = 1, repeats
      !$acc parallel loop collapse(2) default(present)
      do j = 2, side - 1
        do i = 2, side - 1
          new(i, j) = 0.25*((old(i, j - 1) + old(i, j + 1)) + (old(i - 1, j) + old(i + 1, j)))
        end do
      end do
    end do
    !$acc update self(new(2:2, 2:2))
    call system_clock(finish)
  end do
  print *, real(finish - start, 8)/rate/repeats, new(2, 2)
end program
