! Writes that must reach the host: to strings, through device addresses, and to two parts of one array.
program arrivals
  implicit none
  character(4) :: mapped, copied
  integer, target :: w(40)
  integer, pointer :: v(:)
  integer :: count, i
  mapped = 'host'
  copied = 'host'
  !$omp target &
  !$omp& firstprivate(copied)
  mapped = 'done'
  if (copied == 'host') copied = 'lost'
  !$omp end target
  print '(a, 1x, a)', mapped, copied

  count = 3
  !$omp target data map(tofrom: count)
  !$omp target data use_device_addr(count)
  !$omp target has_device_addr(count)
  count = count + 5
  !$omp end target
  !$omp end target data
  !$omp end target data
  print *, count

  w = 1
  v => w
  !$omp target data map(tofrom: w(1:5))
  !$omp target map(tofrom: w(1:5), v(21:30))
  w(2) = 4
  v(25) = 6
  !$omp end target
  !$omp target enter data map(to: w(36:40))
  !$omp target teams distribute parallel do
  do i = 1, 5
    w(35 + i) = w(35 + i) + w(i)
  end do
  !$omp target exit data map(from: w(36:40))
  !$omp end target data
  print *, sum(w), w(37)
end program
