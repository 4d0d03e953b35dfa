! A region associates pointer components that the host shares.
program associated_components
  implicit none
  type view
    integer :: tag = 0
    real, pointer :: row(:) => null(), one => null()
  end type
  type(view) :: first, views(4), copies(4)
  real, target :: grid(4, 6), level
  integer :: i
  real :: total

  grid = reshape([(i, i = 1, 24)], shape(grid))
  level = 0.5
  views(4)%one => level
  !$omp target teams distribute parallel do map(tofrom: views, grid)
  do i = 1, 4
    views(i)%tag = i
    if (i /= 2) views(i)%row(0:) => grid(i, 6:i:-1)
    nullify (views(i)%one)
  end do
  !$omp target map(tofrom: level)
  first%row => grid(:, 2)
  first%one => level
  !$omp end target
  print '(4i2, 2l2, 2i2)', views%tag, associated(views(2)%row), associated(views(4)%one), &
    lbound(views(3)%row), ubound(views(3)%row)
  print '(*(f5.1))', views(3)%row, first%row, first%one

  ! The device picks the pointer that it copies.
  do i = 1, 3
    views(i)%row => grid(:, i)
    views(i)%one => grid(2, i + 3)
  end do
  nullify (views(4)%row)
  !$omp target
  do i = 1, 4
    copies(5 - i)%row => views(i)%row
    copies(5 - i)%one => views(i)%one
  end do
  !$omp end target
  print '(4l2)', associated(copies(1)%row), associated(copies(1)%one), &
    associated(copies(2)%row, grid(:, 3)), associated(copies(4)%one, grid(2, 4))

  ! A later region follows the new association.
  total = 0
  !$omp target teams distribute parallel do reduction(+:total)
  do i = 2, 4
    total = total + sum(copies(i)%row)
  end do
  print '(f5.1)', total
end program
