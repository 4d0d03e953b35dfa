program stride
  real :: a(10)
  !$acc update self(a(1:10:2)) ! error: stride cannot be specified
end program
