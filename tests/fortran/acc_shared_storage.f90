! Sections in each other's gaps, and two names for one COMMON block.
program shared_storage
  implicit none
  integer :: a(10, 10), chain(1001), i, j
  common /storage/ chain
  a = 1
  !$acc data copyin(a(1:5, 1:10))
  !$acc parallel loop collapse(2) copy(a(6:10, 1:9))
  do j = 1, 9
    do i = 6, 10
      a(i, j) = a(i - 5, j) + j
    end do
  end do
  print *, sum(a)
  ! This one reaches beyond the first, and has the host's new values.
  a(6:10, :) = 2*a(6:10, :)
  !$acc parallel loop collapse(2) copy(a(6:10, 1:10))
  do j = 1, 10
    do i = 6, 10
      a(i, j) = a(i, j) + a(i - 5, j)
    end do
  end do
  print *, sum(a)
  !$acc parallel loop copyout(zero: a(7:7, 1:10))
  do j = 1, 10
    if (j > 0) a(7, j) = a(1, j)
  end do
  !$acc end data
  print *, sum(a)

  chain = 1
  !$acc kernels
  do i = 1, 1000
    call append(i, chain(i) + 1)
  end do
  !$acc end kernels
  print *, chain(1001)
end program

subroutine append(i, v)
  !$acc routine seq
  integer :: i, v, first, rest(1000)
  common /storage/ first, rest
  rest(i) = v
end subroutine
