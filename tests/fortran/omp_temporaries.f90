! Scalars and scratch arrays that parallel loops assign, and that no clause names.
program temporaries
  use omp_lib
  implicit none
  integer, parameter :: n = 300
  integer :: wind(n), flux(n), table(6, 40), work(4), side, place, i, j, k
  wind = [(mod(i, 5) - 2, i = 1, n)]

  place = -1
  !$omp target teams distribute parallel do map(tofrom: place)
  do i = 1, n
    if (wind(i) >= 0) then
      side = i
    else if (wind(i) < 0) then
      side = i + 1
    end if
    do k = 1, 4
      work(k) = k*side
    end do
    flux(i) = wind(i)*work(1 + mod(i, 4))
    if (i == 123) place = side
  end do
  print *, sum(flux), flux(1:5), place

  ! Real threads, since it asks for their numbers.
  !$omp target parallel do
  do i = 1, n
    if (omp_get_thread_num() >= 0) side = i
    do k = 1, 4
      flux(i) = flux(i) + side*k
    end do
  end do
  print *, sum(flux)

  !$omp target teams distribute
  do j = 1, 40
    !$omp parallel do private(i, j)
    do i = 1, 6
      table(i, j) = 10*j + i
    end do
  end do
  print *, sum(table), table(6, 40)
end program
