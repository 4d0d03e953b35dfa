! A loop of a kernels construct is parallel only if its two pointers turn out to be apart.
program overlapping_pointers
  implicit none
  integer, parameter :: n = 3000
  integer, target :: a(2 * n)
  integer, pointer :: from(:), to(:)

  from => a(1:n); to => a(n + 1:2 * n)
  call increment()
  from => a(1:n); to => a(2:n + 1)
  call increment()
  from => a(1:n); to => a(n:2 * n - 1)
  call increment()
  from => a(n + 1:2:-1); to => a(n:1:-1)
  call increment()

contains

  subroutine increment()
    integer :: i
    a = 0
    !$acc data copy(a)
    !$acc kernels
    do i = 1, n
      to(i) = from(i) + 1
    end do
    !$acc end kernels
    !$acc end data
    print *, sum(a), maxval(a)
  end subroutine
end program
