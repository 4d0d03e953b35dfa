subroutine alternate(a, b, n)
  real, target :: a(n), b(n)
  real, pointer :: p(:)
  !$omp target private(p)
  p => a
  do i = 1, n
    p(i) = 0
    p => b ! error: from one iteration of a loop to the next
  end do
  !$omp end target
end subroutine
