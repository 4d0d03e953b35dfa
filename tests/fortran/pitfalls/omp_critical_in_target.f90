! A target loop keeps the largest value and its position inside a critical section.
program p
  integer :: a(100), i, best, at
  a = [(mod(37*i,101), i=1,100)]; best = -1; at = 0
  !$omp target parallel do map(tofrom: best, at)
  do i = 1, 100
    !$omp critical
    if (a(i) > best) then ! warning: one thread runs the loop
      best = a(i); at = i
    end if
    !$omp end critical
  end do
  print '(2i5)', best, at
end
