subroutine pick(a, b, n)
  real, target :: a(n), b(n)
  real, pointer :: p(:)
  !$omp target teams distribute private(p)
  do i = 1, n
    p => a
    if (i > 2) p => b
    p(i) = 0 ! error: depends on the path taken
  end do
end subroutine
