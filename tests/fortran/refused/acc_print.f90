program main
  integer :: i
  !$acc parallel loop
  do i = 1, 3
    print '(i3)', i ! error: can't write with a format
  end do
end program
