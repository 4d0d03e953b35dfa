! Only the device can see that one entry of the table points past the array, whose lower bound is not 1.
program gather
  implicit none
  integer, allocatable :: field(:)
  integer :: neighbour(200), picked(200), i
  allocate (field(-5:194))
  field = 1
  neighbour = [(i - 6, i = 1, 200)]
  neighbour(77) = 195
  !$omp target teams distribute parallel do
  do i = 1, 200
    picked(i) = field(neighbour(i)) ! error: `field` is out of bounds in dimension 1: the index is 195, and the device has -5 to 194
  end do
  print *, sum(picked)
end program
