! Mistakes that the compiler can see, beside code like them that is right.
subroutine openacc(a, b, n, total, largest, place)
  implicit none
  integer :: n, a(n), b(n), total, largest, place, i, k, t, work(4)
  !$acc parallel loop
  do i = 1, n
    total = total + a(i) ! warning: add `reduction(+:total)`
    if (a(i) > largest) largest = a(i) ! warning: add `reduction(max:largest)`
  end do
  !$acc serial
  total = 2*total ! warning: add `copy(total)`
  !$acc end serial
  !$acc parallel loop
  do i = 1, n
    b(1) = a(i) ! warning: the same element of `b`
  end do
  !$acc parallel loop collapse(2)
  do k = 1, n
    do i = 1, n
      b(k) = b(k) + a(i) ! warning: the same element of `b`
    end do
  end do
  !$acc parallel loop copy(place)
  do i = 1, n
    place = place + 1 ! warning: pass `place` on to each other
    b(place) = a(i)
  end do
  !$acc parallel loop
  do i = 1, n
    b(i) = t ! warning: has its own `t`, so this reads the value from before the loop
    t = a(i)
  end do

  !$acc parallel loop copy(total)
  do i = 1, n
    t = 0
    do k = a(i), a(i) + 3
      t = t + a(k)
      b(k) = t
    end do
    if (i == 1) b(1) = t
    work(1) = 0
    total = total + t
  end do
end subroutine

subroutine openmp(a, n, total)
  implicit none
  integer :: n, a(n), total, i
  !$omp target teams distribute parallel do
  do i = 1, n
    total = total + a(i) ! warning: add `reduction(+:total)`
  end do
  !$omp target
  !$omp parallel do reduction(+:total)
  do i = 1, n
    total = total + a(i) ! warning: add `map(tofrom: total)`
  end do
  !$omp end target

  !$omp target teams distribute parallel do reduction(+:total)
  do i = 1, n
    total = total + a(i)
  end do
end subroutine
