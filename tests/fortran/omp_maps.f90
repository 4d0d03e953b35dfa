! Maps of derived types and of declared variables, and device pointers.
module state
  implicit none
  integer :: weights(3) = [1, 10, 100]
  !$omp declare target(weights)
  type field
    integer :: scale, fixed(3)
    integer, allocatable :: values(:)
  end type
contains
  subroutine shift(a, by, extra)
    integer :: a(:), i
    integer, optional :: by(:), extra
    !$omp target data map(tofrom: a) map(to: by)
    !$omp target teams distribute parallel do
    do i = 1, size(a)
      a(i) = a(i) + weights(i)
      if (present(extra)) a(i) = a(i) + extra
    end do
    !$omp end target data
  end subroutine
end module

program maps
  use iso_c_binding
  use omp_lib
  use state
  implicit none
  type(field) :: f
  integer, target :: a(3), b(3)
  integer :: i, j, t, total, status
  type(c_ptr) :: memory

  f = field(2, [1, 2, 3], [4, 5, 6])
  !$omp target teams distribute parallel do map(tofrom: f)
  do i = 1, 3
    f%values(i) = f%scale * f%values(i) + f%fixed(i)
  end do
  !$omp target map(to: f%scale) map(tofrom: f%fixed(2:3))
  f%fixed(3) = f%scale * f%fixed(2)
  !$omp end target
  print '(6i4)', f%fixed, f%values

  a = 0
  call shift(a)
  !$omp target enter data map(to: a)
  memory = omp_target_alloc(12_c_size_t, omp_get_default_device())
  status = omp_target_memcpy(memory, omp_get_mapped_ptr(c_loc(a), omp_get_default_device()), 12_c_size_t, &
                             0_c_size_t, 0_c_size_t, omp_get_default_device(), omp_get_default_device())
  status = omp_target_memcpy(c_loc(b), memory, 12_c_size_t, 0_c_size_t, 0_c_size_t, omp_get_initial_device(), &
                             omp_get_default_device())
  call omp_target_free(memory, omp_get_default_device())
  !$omp target exit data map(delete: a)
  print '(4i4)', b, status

  do j = 1, 2
    t = 5
    total = 1000
    !$omp target if(j == 1) firstprivate(b) map(tofrom: total)
    t = t + 1
    b(1) = t
    total = total + b(1) + b(2)
    !$omp end target
    print '(3i5)', t, total, b(1)
  end do
end program
