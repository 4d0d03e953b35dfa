program main
  integer :: i
  !$acc parallel loop
  do i = 1, 3
    print *, i ! error: can't do input or output
  end do
end program
