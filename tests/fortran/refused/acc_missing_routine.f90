program main
  real :: a(4)
  integer :: i
  !$acc parallel loop
  do i = 1, 4
    call elsewhere(a(i)) ! error: no file has a version of it for the device
  end do
end program
