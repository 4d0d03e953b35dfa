! The host's threads offload at once, tasks wait for regions, and regions have critical sections.
program threads
  use omp_lib
  implicit none
  integer, parameter :: n = 5000
  integer :: a(n, 4), seen(4), counts(0:3), own(0:3), i, k, t, step, total, last, x
  real(8) :: largest
  real(8), target :: w(n)
  real(8), pointer :: tail(:) => null()
  logical :: all_even

  a = 0
  !$omp parallel num_threads(4) private(t, step)
  t = omp_get_thread_num() + 1
  do step = 1, 20
    call add(a(:, t), t)
  end do
  !$omp target map(from: seen(t:t))
  seen(t) = omp_get_thread_num() + 10 * omp_get_num_threads()
  !$omp end target
  !$omp end parallel
  print '(4i9, 4i3)', sum(a, 1), seen

  x = 0
  !$omp parallel num_threads(2)
  !$omp single
  !$omp task depend(out: x) shared(x)
  x = 20
  !$omp end task
  !$omp target depend(inout: x) map(tofrom: x) nowait
  x = x + 1
  !$omp end target
  !$omp taskwait
  !$omp end single
  !$omp end parallel

  ! Without a device, the host's threads share these loops.
  total = 7
  largest = -1
  all_even = .true.
  !$omp target teams distribute parallel do private(k) reduction(+: total) &
  !$omp reduction(max: largest) reduction(.and.: all_even)
  do i = n, 1, -1
    k = a(i, 2) + mod(i, 7)
    w(i) = 0.5d0 * k
    total = total + k
    largest = max(largest, w(i))
    all_even = all_even .and. mod(a(i, 1), 2) == 0
  end do
  !$omp target parallel do lastprivate(last) map(from: last)
  do i = 1, n, 2
    last = i + a(i, 1)
  end do
  print '(3i10, 2f12.1, l2)', x, total, last, largest, sum(w), all_even

  counts = 0
  !$omp target teams distribute parallel do private(own, k) map(tofrom: total)
  do i = 1, n
    own = [(merge(1, 0, mod(i, 4) >= k), k = 0, 3)]
    !$omp critical (tally)
    do k = 0, 3
      counts(k) = counts(k) + own(k)
    end do
    total = total - 1
    !$omp end critical (tally)
  end do
  !$omp target map(tofrom: total)
  tail => w(n - 1:)
  total = total + nint(2 * sum(tail))
  nullify(tail)
  !$omp end target
  print '(5i10)', counts, total
contains
  subroutine add(column, t)
    integer, intent(inout) :: column(n)
    integer, intent(in) :: t
    integer :: i
    !$omp target teams distribute parallel do map(tofrom: column)
    do i = 1, n
      column(i) = column(i) + t + mod(i, 2)
    end do
  end subroutine
end program
