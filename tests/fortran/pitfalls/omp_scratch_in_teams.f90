! A scratch array is private even where the threads stay a team: to reduce, or because they ask for their numbers.
program scratch_in_teams
  !$ use omp_lib
  implicit none
  integer, parameter :: n = 500
  integer :: a(n), b(n), c(n), w(4), own(4, 0:63), i, k, t, top, me

  top = 0
  !$omp target teams distribute parallel do reduction(max:top) private(t)
  do i = 1, n
    if (mod(i, 3) == 0) then
      t = i
    else if (mod(i, 3) == 1) then
      t = 2*i
    else if (mod(i, 3) == 2) then
      t = 3*i
    end if
    top = max(top, t)
    w = t + [1, 2, 3, 4]
    a(i) = w(1 + mod(i, 4))
  end do

  me = 0
  !$omp target parallel num_threads(64) firstprivate(me)
  !$ me = omp_get_thread_num()
  !$omp do
  do i = 1, n
    do k = 1, 4
      w(k) = i*k
      own(k, me) = i + k
    end do
    b(i) = w(1 + mod(i, 4))
    c(i) = own(1 + mod(i, 4), me)
  end do
  !$omp end target parallel
  print '(*(i0, 1x))', top, sum(a), sum(b), sum(c)
end
