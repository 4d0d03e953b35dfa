! Says which device each model takes, and on which its data then lies.
program rank_devices
  use iso_c_binding
  use omp_lib
  use openacc
  implicit none
  integer, target :: a(4), b(4), i
  a = 1
  b = 2
  !$acc enter data copyin(a)
  !$omp target enter data map(to: b)
  do concurrent (i = 1:4)
    a(i) = a(i) + b(i)
  end do
  !$acc update self(a)
  print '(2i2, 4l2, i3)', acc_get_device_num(acc_device_not_host), omp_get_default_device(), &
    (omp_target_is_present(c_loc(a), i) /= 0, i = 0, 1), &
    (omp_target_is_present(c_loc(b), i) /= 0, i = 0, 1), sum(a)
end program
