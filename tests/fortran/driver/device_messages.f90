! MPI on device addresses, for two ranks. The host's copies stay wrong, so only the device's count.
program device_messages
  use mpi
  implicit none
  integer, parameter :: n = 200
  real(8) :: grid(n, n), x(8), y(8)
  integer :: rank, other, error, face, requests(2), which, status(MPI_STATUS_SIZE), round, i, j
  logical :: agree, is_done

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  other = 1 - rank
  agree = .true.
  call MPI_Type_vector(n, 1, n, MPI_DOUBLE_PRECISION, face, error)
  call MPI_Type_commit(face, error)
  !$acc data create(grid, x, y)
  !$acc parallel loop collapse(2)
  do j = 1, n
    do i = 1, n
      grid(i, j) = 1000 * rank + i
    end do
  end do

  ! A row, which has gaps.
  !$acc host_data use_device(grid)
  call MPI_Irecv(grid(1, 1), 1, face, other, 1, MPI_COMM_WORLD, requests(1), error)
  call MPI_Isend(grid(n - 1, 1), 1, face, other, 1, MPI_COMM_WORLD, requests(2), error)
  !$acc end host_data
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  !$acc parallel loop reduction(.and.: agree)
  do j = 1, n
    agree = agree .and. grid(1, j) == 1000 * other + n - 1 .and. grid(2, j) == 1000 * rank + 2
  end do

  ! A short message leaves the rest of its buffer alone.
  call reset()
  !$acc host_data use_device(x, y)
  call MPI_Sendrecv(x, 3, MPI_REAL8, other, 2, y(2), 7, MPI_REAL8, other, 2, MPI_COMM_WORLD, &
                    MPI_STATUS_IGNORE, error)
  call MPI_Recv(y, 8, MPI_REAL8, MPI_PROC_NULL, 2, MPI_COMM_WORLD, status, error)
  !$acc end host_data
  call expect([-1, 10 * other + [1, 2, 3], -1, -1, -1, -1])

  ! A persistent request sends what the device has at each start.
  !$acc host_data use_device(x, y)
  call MPI_Recv_init(y, 2, MPI_REAL8, other, 3, MPI_COMM_WORLD, requests(1), error)
  call MPI_Send_init(x, 2, MPI_REAL8, other, 3, MPI_COMM_WORLD, requests(2), error)
  !$acc end host_data
  do round = 1, 2
    call reset()
    !$acc kernels
    x = x * round
    !$acc end kernels
    call MPI_Startall(2, requests, error)
    call MPI_Waitany(2, requests, which, status, error)
    is_done = .false.
    do while (.not. is_done)
      call MPI_Test(requests(3 - which), is_done, MPI_STATUS_IGNORE, error)
    end do
    call expect([round * (10 * other + [1, 2]), (-1, i = 1, 6)])
  end do
  call MPI_Request_free(requests(1), error)
  call MPI_Request_free(requests(2), error)

  call reset()
  !$acc host_data use_device(x, y)
  call MPI_Allreduce(x, y, 2, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD, error)
  call MPI_Iallreduce(MPI_IN_PLACE, y, 1, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD, requests(1), error)
  call MPI_Wait(requests(1), status, error)
  call MPI_Allgatherv(x, 1 + rank, MPI_REAL8, y, [1, 2], [7, 3], MPI_REAL8, MPI_COMM_WORLD, error)
  !$acc end host_data
  call expect([24, 14, -1, 11, 12, -1, -1, 1])

  call reset()
  !$acc host_data use_device(x, y)
  call MPI_Alltoall(x, 1, MPI_REAL8, y, 1, MPI_REAL8, MPI_COMM_WORLD, error)
  call MPI_Scatter(x, 2, MPI_REAL8, y(3), 2, MPI_REAL8, 1, MPI_COMM_WORLD, error)
  call MPI_Gather(x(8), 1, MPI_REAL8, y(5), 1, MPI_REAL8, 0, MPI_COMM_WORLD, error)
  call broadcast(y(5:6))
  call MPI_Reduce_scatter_block(x, y(7), 1, MPI_REAL8, MPI_MAX, MPI_COMM_WORLD, error)
  !$acc end host_data
  call expect([rank + [1, 11], 2 * rank + [11, 12], 8, 18, 11 + rank, -1])
  !$acc end data

  call MPI_Allreduce(MPI_IN_PLACE, agree, 1, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD, error)
  if (rank == 0) print '(a, l2)', '2 ranks agree:', agree
  call MPI_Finalize(error)
contains
  subroutine reset()
    !$acc parallel loop
    do i = 1, 8
      x(i) = 10 * rank + i
      y(i) = -1
    end do
  end subroutine

  subroutine expect(wanted)
    integer, intent(in) :: wanted(8)
    !$acc update self(y)
    agree = agree .and. all(y == wanted)
    y = -99
  end subroutine
end program

subroutine broadcast(pair)
  use mpi_f08
  real(8) :: pair(2)
  call MPI_Bcast(pair, 2, MPI_REAL8, 0, MPI_COMM_WORLD)
end subroutine
