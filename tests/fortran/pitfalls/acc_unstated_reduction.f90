! A parallel loop sums into a scalar that no clause names. By the standard that is firstprivate, so the host keeps its 0.
program tally
  implicit none
  integer :: total, i
  total = 0
  !$acc parallel loop
  do i = 1, 100
    total = total + i*i ! warning: add `reduction(+:total)`
  end do
  print *, total
end program
