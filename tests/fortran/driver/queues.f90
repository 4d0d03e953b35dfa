! A test of a queue doesn't wait, and a wait for one queue doesn't wait for a later one.
program queues
  use openacc
  implicit none
  integer, parameter :: n = 65536, rounds = 20000
  integer :: quick(256), slow(n), i, k, step, state
  logical :: is_busy, is_first_only

  quick = 0
  !$acc data copy(quick) copyout(slow)
  !$acc parallel loop async(1)
  do i = 1, 256
    do k = 1, i
      quick(i) = quick(i) + k
    end do
  end do
  ! Over a billion dependent steps: far longer than the two calls after it take.
  !$acc parallel loop async(2) private(state)
  do i = 1, n
    state = i
    !$acc loop seq
    do k = 1, rounds
      state = ieor(ishft(state, -1), iand(-iand(state, 1), 1234567891))
    end do
    slow(i) = state
  end do
  is_busy = .not. acc_async_test(2)
  !$acc wait(1)
  is_first_only = acc_async_test(1) .and. .not. acc_async_test_all()
  print '(a, l2)', 'busy', is_busy
  print '(a, l2)', 'first only', is_first_only
  !$acc wait(2) async(3)
  call acc_wait(3)
  print '(a, l2)', 'chained', acc_async_test(2)

  do step = 1, 3000
    !$acc parallel loop async
    do i = 1, 256
      quick(i) = quick(i) + 1
    end do
  end do
  do while (.not. acc_async_test(acc_async_noval))
  end do
  print '(a, l2)', 'done', acc_async_test_all()
  !$acc end data

  state = n
  do k = 1, rounds
    state = ieor(ishft(state, -1), iand(-iand(state, 1), 1234567891))
  end do
  print '(a, l2)', 'values', slow(n) == state .and. quick(256) == 256*257/2 + 3000
end program
