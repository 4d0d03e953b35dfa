program main
  integer :: r
  !$acc serial copyout(r)
  r = factorial(5)
  !$acc end serial
contains
  recursive integer function factorial(n) result(product)
    !$acc routine seq
    integer, value :: n
    product = 1
    if (n > 1) product = n*factorial(n - 1) ! error: recursive
  end function
end program
