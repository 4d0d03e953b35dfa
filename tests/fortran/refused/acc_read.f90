program main
  integer :: i, n
  !$acc parallel loop
  do i = 1, 3
    read *, n ! error: the only input or output that device code can do
  end do
end program
