! A loop without data clauses runs over a dummy array that is declared x(1), in the old style.
program p
  integer :: a(1000)
  a = 1
  call s(a, 1000)
  print '(i0)', sum(a)
end program
subroutine s(x, n)
  integer :: x(1), n, i
  !$acc parallel loop
  do i = 1, n
    x(i) = i ! error: `x` is out of bounds in dimension 1: the index is 1000, and the device has 1 to 1
  end do
end subroutine
