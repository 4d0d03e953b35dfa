! The standard gives the construct a copy of the flag, unless a clause says otherwise.
program lost_flag
  implicit none
  real :: r(100)
  logical :: lost, kept
  integer :: j

  r = 1
  r(7) = -1
  lost = .false.
  kept = .false.
  !$acc parallel loop copy(kept)
  do j = 1, 100
    if (r(j) < 0) lost = .true. ! warning: add `copy(lost)`
    if (r(j) < 0) kept = .true.
  end do
  if (lost .and. .not. kept) stop 1
  print '(l1)', kept
end
