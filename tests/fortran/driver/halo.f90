! Diffusion on a ring that the ranks share, checked against the same steps on the whole ring.
program halo
  use mpi
  use openacc
  implicit none
  integer, parameter :: n = 8, steps = 5
  integer :: u(0:n + 1), next(n), rank, ranks, left, right, error, i, step
  integer, allocatable :: whole(:), gathered(:)

  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  call mpi_comm_size(mpi_comm_world, ranks, error)
  call acc_set_device_num(mod(rank, acc_get_num_devices(acc_device_not_host)), acc_device_not_host)
  left = modulo(rank - 1, ranks)
  right = modulo(rank + 1, ranks)
  whole = [(i * i, i = 1, n * ranks)]
  u(1:n) = whole(rank * n + 1:rank * n + n)

  !$acc data copy(u) create(next)
  do step = 1, steps
    !$acc update self(u(1), u(n))
    call mpi_sendrecv(u(n), 1, mpi_integer, right, 0, u(0), 1, mpi_integer, left, 0, mpi_comm_world, &
                      mpi_status_ignore, error)
    call mpi_sendrecv(u(1), 1, mpi_integer, left, 1, u(n + 1), 1, mpi_integer, right, 1, mpi_comm_world, &
                      mpi_status_ignore, error)
    !$acc update device(u(0), u(n + 1))
    !$acc parallel loop
    do i = 1, n
      next(i) = u(i - 1) + 2 * u(i) + u(i + 1)
    end do
    !$acc parallel loop
    do i = 1, n
      u(i) = next(i)
    end do
    whole = cshift(whole, -1) + 2 * whole + cshift(whole, 1)
  end do
  !$acc end data

  allocate(gathered(n * ranks))
  call mpi_gather(u(1), n, mpi_integer, gathered, n, mpi_integer, 0, mpi_comm_world, error)
  if (rank == 0) print '(i0, " ranks agree:", l2)', ranks, all(gathered == whole)
  call mpi_finalize(error)
end program
