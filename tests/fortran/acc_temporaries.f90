! Scalars and scratch arrays that parallel loops assign, and that no clause names.
module columns
  implicit none
contains
  ! A chain of conditions without an `else`, in two loops, and a local scratch array that both use.
  subroutine column(n, scheme, x, y)
    !$acc routine vector
    integer, intent(in) :: n, scheme, x(n)
    integer, intent(out) :: y(n)
    integer :: i, k, q, powers(3)
    !$acc loop vector
    do i = 1, n
      if (scheme == 1) then
        q = 2*x(i)
      else if (scheme == 2) then
        q = 3*x(i)
      end if
      powers = [q, 2*q, 4*q]
      y(i) = powers(1 + mod(i, 3))
    end do
    !$acc loop vector
    do i = 1, n
      if (scheme > 0) q = y(i)
      do k = 1, 3
        powers(k) = k*q
      end do
      y(i) = q + powers(1 + mod(i, 3))
    end do
  end subroutine

  ! Running sums in an array whose size only the host knows.
  subroutine reverse_sums(q, rows, n)
    integer :: rows, n, q(rows, n), work(rows), i, k
    !$acc parallel loop gang vector
    do i = 1, n
      if (q(1, i) == 0) cycle
      work(1) = q(1, i)
      do k = 2, rows
        work(k) = work(k - 1) + q(k, i)
      end do
      q(:, i) = work(rows:1:-1)
    end do
  end subroutine
end module

program temporaries
  use columns
  implicit none
  integer, parameter :: n = 300
  integer :: kinds(n), mass(n), x(64, 4), y(64, 4), q(6, n), work(6), counts(0:3), totals(2)
  integer :: density, i, j, k, t, place, factor, scheme, s, largest
  logical :: has_three, are_small
  kinds = [(1 + mod(i, 3), i = 1, n)]

  !$acc parallel loop gang vector
  do i = 1, n
    select case (kinds(i))
    case (1)
      density = 1
    case (2)
      density = 8
    case (3)
      density = 19
    end select
    mass(i) = density*i
  end do
  print *, sum(mass), mass(1:3)

  x = reshape([(i, i = 1, 256)], shape(x))
  scheme = 1 + command_argument_count()
  !$acc parallel loop gang vector_length(64)
  do j = 1, 4
    call column(64, scheme, x(:, j), y(:, j))
  end do
  print *, sum(y), y(1:2, 1)

  ! It starts with the outer value.
  factor = 5
  !$acc parallel loop gang vector
  do i = 1, n
    if (kinds(i) == 2) factor = 100
    mass(i) = factor*i
    if (kinds(i) == 2) factor = 5
  end do
  print *, sum(mass)

  ! One iteration assigns what the host reads, once by way of an inner reduction.
  place = -1
  s = -1
  !$acc kernels
  !$acc loop independent
  do i = 1, n
    if (i == 77) then
      place = i
      place = 2*place + 1
      s = 0
      !$acc loop reduction(+:s)
      do k = 1, n
        s = s + kinds(k)
      end do
    end if
    if (kinds(i) > 0) t = i
    mass(i) = t
  end do
  !$acc end kernels
  print *, place, s, sum(mass)

  ! Counters of loops around it keep their values in `private`, on the device and on the host.
  do k = 1, 2
    !$acc kernels
    !$acc loop independent private(k)
    do j = 1, 4
      !$acc loop independent private(i, j, k, t)
      do i = 1, 64
        t = i
        y(i, j) = y(i, j) + t*twice(j) + k
      end do
    end do
    !$acc end kernels
  end do
  print *, sum(y)

  q = reshape([(mod(i, 13), i = 1, 6*n)], shape(q))
  !$acc parallel loop
  do i = 1, n
    do k = 1, 6
      work(k) = q(k, i)*k
    end do
    counts = 0
    do k = 1, 6
      q(k, i) = work(7 - k)
      counts(mod(work(k), 4)) = counts(mod(work(k), 4)) + 1
    end do
    mass(i) = maxval(counts)
  end do
  print *, sum(q), q(:, 1), sum(mass), work
  call reverse_sums(q, 6, n)
  print *, sum(q), q(:, 2)

  ! Threads share what is private to their gang.
  !$acc parallel loop gang private(work)
  do j = 1, 4
    work(6) = j
    !$acc loop vector
    do i = 1, 64
      if (scheme == 1) work(1:2) = [x(i, j), i]
      y(i, j) = work(1 + mod(i, 2))
    end do
    y(1, j) = work(6)
  end do
  print *, sum(y)

  ! This is no scratch array, so the loop must run in order.
  totals = 0
  !$acc parallel loop
  do i = 1, n
    totals(1) = kinds(i) ! warning: same element of `totals`
    totals(2) = totals(2) + totals(1)
  end do
  print *, totals

  ! Reductions that no clause states, and a search that is none.
  largest = 0
  has_three = .false.
  are_small = .true.
  !$acc parallel loop copy(largest, has_three, are_small)
  do i = 1, n
    if (abs(q(2, i) - i) > largest) largest = abs(q(2, i) - i)
    has_three = has_three .or. kinds(i) == 3
    are_small = are_small .and. i /= 17
  end do
  print *, largest, has_three, are_small
  largest = 0
  !$acc parallel loop copy(largest, place)
  do i = 1, n
    if (q(3, i) > largest) then ! warning: pass `largest` on
      largest = q(3, i)
      place = i
    end if
  end do
  print *, largest, place
contains
  pure integer function twice(number)
    !$acc routine seq
    integer, intent(in) :: number
    twice = 2*number
  end function
end program
