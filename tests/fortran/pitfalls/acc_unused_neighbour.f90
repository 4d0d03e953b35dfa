! Fortran doesn't short-circuit, so these read past the array. They ignore what they get, which is no error.
program edges
  implicit none
  integer :: a(50), b(50), i
  a = [(i, i = 1, 50)]
  !$acc parallel loop
  do i = 1, 50
    b(i) = merge(a(i - 1), 0, i > 1)
    if (i < 50 .and. a(i + 1) > 25) b(i) = b(i) + 1
  end do
  print *, sum(b)
end program
