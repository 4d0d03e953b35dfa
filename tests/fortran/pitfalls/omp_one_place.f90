! Every iteration stores to one element. The loop is too long for one thread of a software driver, so it must stay parallel.
program last
  implicit none
  integer :: squares(100000), latest(2), i
  latest = 0
  !$omp target teams distribute parallel do
  do i = 1, 100000
    squares(i) = mod(i, 100)**2
    latest(2) = i ! warning: only the last one counts
  end do
  print *, sum(squares), latest
end program
