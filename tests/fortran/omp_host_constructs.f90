! OpenMP outside `target`.
program host_constructs
  use omp_lib
  implicit none
  integer, save :: own = 3
  !$omp threadprivate(own)
  integer :: i, j, last, stepped, total, counts(2), seen
  integer, allocatable :: copied(:)
  integer(omp_lock_kind) :: lock

  allocate(copied(0:1), source=[7, 8])
  total = 100
  counts = 10
  stepped = 1
  call omp_init_lock(lock)
  !$omp parallel num_threads(1) copyin(own) firstprivate(copied)
  copied(0) = copied(1) + omp_get_level()
  !$omp do reduction(+:total, counts) lastprivate(last) linear(stepped:2)
  do i = 6, 1, -2
    total = total + own * copied(0) + stepped
    counts(1 + mod(i / 2, 2)) = counts(1 + mod(i / 2, 2)) + 1
    last = i
    stepped = stepped + 2
  end do
  !$omp sections reduction(+:total)
  !$omp section
  total = total + 1000
  !$omp section
  total = total + 2000
  !$omp end sections
  !$omp single
  !$omp task firstprivate(last)
  last = -1
  !$omp atomic capture
  seen = total
  total = 2 * total
  !$omp end atomic
  !$omp end task
  !$omp taskwait
  !$omp end single
  !$omp critical
  call omp_set_lock(lock)
  do j = 1, 9
    if (j == 4) exit
  end do
  counts(1) = counts(1) + j
  call omp_unset_lock(lock)
  !$omp end critical
  !$omp end parallel
  print '(8i6)', copied, total, seen, counts, last, stepped

  !$omp parallel num_threads(1) reduction(+:total)
  total = 1
  !$omp target map(tofrom: counts)
  counts(2) = 0
  !$omp end target
  !$omp end parallel
  print '(3i6)', total, counts
end program
