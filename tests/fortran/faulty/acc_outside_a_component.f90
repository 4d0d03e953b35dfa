! The data of the next component lies just behind that of this one.
program main
  type row
    real, allocatable :: values(:)
  end type
  type(row) :: rows(2)
  integer :: i
  allocate(rows(1)%values(4), rows(2)%values(8), source=0.0)
  !$acc parallel loop
  do i = 1, 2
    rows(i)%values(5) = 1 ! error: a subscript of `rows%values` is out of bounds
  end do
  print *, rows(2)%values
end program
