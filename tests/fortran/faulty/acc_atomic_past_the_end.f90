! The error names the directive of the second atomic, to which flang gives the line of `j = key(i)`.
program count_keys
  implicit none
  integer :: all(20), bins(10), key(100), i, j
  all = 0
  bins = 0
  key = 3
  key(50) = 11
  !$acc parallel loop copy(all, bins)
  do i = 1, 100
    j = key(i)
    !$acc atomic update
    all(j) = all(j) + 1
    !$acc atomic update ! error: `bins` is out of bounds in dimension 1: the index is 11, and the device has 1 to 10
    bins(j) = bins(j) + 1
  end do
  print *, sum(all), sum(bins)
end program
