! Each rank sends its number to the next, through `mpi_f08`.
program typed_handles
  use mpi_f08
  implicit none
  type(mpi_request) :: request
  type(mpi_status) :: status
  character(mpi_max_processor_name) :: host
  integer :: rank, ranks, received, length, error
  logical :: agrees

  call mpi_init()
  call mpi_comm_rank(mpi_comm_world, rank)
  call mpi_comm_size(mpi_comm_world, size=ranks, ierror=error)
  call mpi_get_processor_name(host, length)
  call mpi_irecv(received, 1, mpi_integer, mpi_any_source, 7, mpi_comm_world, request)
  call mpi_send(rank, 1, mpi_integer, mod(rank + 1, ranks), 7, mpi_comm_world)
  call mpi_wait(request, status)
  agrees = status%mpi_source == received .and. status%mpi_tag == 7 .and. len_trim(host) == length .and. &
           request == mpi_request_null .and. mpi_comm_self /= mpi_comm_world .and. error == mpi_success
  call mpi_allreduce(mpi_in_place, agrees, 1, mpi_logical, mpi_land, mpi_comm_world)
  if (rank == 0) print '(i0, " ranks agree:", l2)', ranks, agrees
  call mpi_finalize()
end program
