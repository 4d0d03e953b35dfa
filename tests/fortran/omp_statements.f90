! A target without teams shares out its array statements, and keeps the order of all else.
program statements
  use omp_lib
  implicit none
  integer, parameter :: n = 700
  integer :: a(n, n), b(n, n), first, total, i, j
  logical :: is_mapped

  first = 3
  !$omp target map(from: a, b, total)
  first = first + 1
  a = first
  do i = 2, n
    a(i, 1) = a(i - 1, 1) + 1
  end do
  b = transpose(a)
  b(2:, :) = b(:n - 1, :)
  total = sum(b)
  !$omp end target
  print *, first, total, b(2, n)

  !$omp target simd collapse(2)
  do j = 1, n
    do i = 1, n
      a(i, j) = a(i, j) + j
    end do
  end do
  print *, sum(a)

  !$omp target map(from: total)
  !$omp loop
  do i = 1, 9, 2
    a(i, 1) = i
  end do
  total = i
  !$omp end target
  print *, total

  is_mapped = .false.
  call from_the_host
  print *, is_mapped, a(:2, 1)
contains
  subroutine from_the_host
    !$omp target map(tofrom: is_mapped)
    a(:2, 1) = omp_get_num_teams()
    is_mapped = .true.
    !$omp end target
  end subroutine
end program
