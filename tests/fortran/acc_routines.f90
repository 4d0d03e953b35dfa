! The routines of the `openacc` module.
program routines
  use iso_c_binding
  use openacc
  implicit none
  integer :: a(4), b(4), i
  integer, pointer :: raw(:)
  type(c_ptr) :: memory
  character(80) :: name

  call acc_init(acc_device_nvidia)
  call acc_get_property_string(0, acc_get_device_type(), acc_property_name, name)
  print '(2l2)', len_trim(name) > 0, acc_on_device(acc_device_host)

  a = [1, 2, 3, 4]
  call acc_copyin(a)
  call acc_pcreate(a(1), 16)
  !$acc parallel loop present(a) async(1)
  do i = 1, 4
    a(i) = 10 * a(i)
  end do
  call acc_update_self_async(a(1), 8_c_size_t, 1)
  call acc_wait(1)
  print '(2i4, 2l2)', a(1:2), acc_is_present(a(2:3)), acc_async_test_all()
  call acc_delete(a)
  call acc_copyout_async(a, 1)
  print '(4i4)', a

  memory = acc_malloc(16)
  call acc_memcpy_to_device(memory, a, 16)
  call c_f_pointer(memory, raw, [4])
  call increment(raw)
  call acc_memcpy_from_device(b, memory, 16)
  call acc_free(memory)
  print '(4i4)', b

  !$acc data copy(b)
  call acc_memcpy_from_device(a, acc_deviceptr(b(3)), 8)
  !$acc host_data use_device(b)
  call increment(b)
  !$acc end host_data
  !$acc end data
  print '(8i4)', a, b
contains
  subroutine increment(values)
    integer :: values(4), k
    !$acc parallel loop deviceptr(values)
    do k = 1, 4
      values(k) = values(k) + 1
    end do
  end subroutine
end program
