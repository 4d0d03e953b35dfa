! An allocatable or a pointer is present as an optional argument if it has data.
module weights
contains
  subroutine weigh(r, weight)
    !$acc routine seq
    real(8) :: r
    real(8), optional :: weight(:)
    if (present(weight)) r = r*weight(2)
  end subroutine
end module

program allocatable_as_optional
  use weights
  implicit none
  real(8) :: b(10)
  real(8), allocatable :: given(:), missing(:)
  real(8), pointer :: associated_one(:), null_one(:)
  integer :: i

  allocate(given(0:2), associated_one(3))
  given = [1, 2, 3]
  associated_one = 5
  nullify(null_one)
  b = 1
  !$acc parallel loop
  do i = 1, 10
    call weigh(b(i), given)
    call weigh(b(i), missing)
    call weigh(b(i), associated_one)
    call weigh(b(i), null_one)
  end do
  print '(f9.1)', sum(b)
end
