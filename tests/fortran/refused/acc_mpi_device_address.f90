subroutine exchange(a)
  real :: a(8)
  integer :: status
  !$acc host_data use_device(a)
  call mpi_bcast(a, 8, 13, 0, 0, status) ! error: MPI can't take the device's addresses
  !$acc end host_data
end subroutine
