program main
  type row
    real, allocatable :: values(:)
  end type
  type(row) :: rows(4)
  integer :: i
  !$acc parallel loop
  do i = 1, 4
    rows(i)%values(1) = 0 ! error: only known on the device
  end do
end program
