! A parallel loop accumulates a sum and a maximum in an inner loop that has no reduction clause.
! The last sum is firstprivate by the standard, so the host keeps its 0.
program p
  implicit none
  real(8) :: a(500,20), r(20), s
  integer :: i, j
  a = 1
  !$acc parallel loop gang
  do j = 1, 20
    s = 0
    !$acc loop vector
    do i = 1, 500
      s = s + a(i,j)*j
    end do
    r(j) = s
  end do
  s = 0
  !$acc parallel loop
  do j = 1, 20
    s = s + r(j) ! warning: add `reduction(+:s)`
  end do
  print '(2f12.1)', sum(r), s
end
