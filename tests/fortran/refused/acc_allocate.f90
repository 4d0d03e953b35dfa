program main
  real, allocatable :: a(:)
  !$acc serial
  allocate(a(3)) ! error: allocate or associate
  !$acc end serial
end program
