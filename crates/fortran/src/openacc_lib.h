!dir$ free
! The OpenACC 3.3 routines, as Gangplank's runtime has them. A count of bytes is an integer of any kind.

integer, parameter :: openacc_version = 202211

integer, parameter :: acc_device_kind = 4
integer(acc_device_kind), parameter :: acc_device_current = -1, acc_device_none = 0, acc_device_default = 1
integer(acc_device_kind), parameter :: acc_device_host = 2, acc_device_multicore = 2
! The first means any device that Gangplank finds, and the others any that is a GPU.
integer(acc_device_kind), parameter :: acc_device_not_host = 4, acc_device_nvidia = 5, acc_device_gpu = 6
integer(acc_device_kind), parameter :: acc_device_radeon = 8

integer, parameter :: acc_device_property_kind = 4, acc_device_property = 4
integer(acc_device_property_kind), parameter :: acc_property_memory = 1, acc_property_free_memory = 2
integer(acc_device_property_kind), parameter :: acc_property_shared_memory_support = 3
integer(acc_device_property_kind), parameter :: acc_property_name = 65537, acc_property_vendor = 65538
integer(acc_device_property_kind), parameter :: acc_property_driver = 65539

integer, parameter :: acc_handle_kind = 4
integer(acc_handle_kind), parameter :: acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3

interface
  function acc_get_num_devices(dev_type) bind(c)
    integer(4), value :: dev_type
    integer(4) :: acc_get_num_devices
  end function
  subroutine acc_set_device_type(dev_type) bind(c)
    integer(4), value :: dev_type
  end subroutine
  function acc_get_device_type() bind(c)
    integer(4) :: acc_get_device_type
  end function
  subroutine acc_set_device_num(dev_num, dev_type) bind(c)
    integer(4), value :: dev_num, dev_type
  end subroutine
  function acc_get_device_num(dev_type) bind(c)
    integer(4), value :: dev_type
    integer(4) :: acc_get_device_num
  end function
  function acc_get_property(dev_num, dev_type, property) bind(c)
    integer(4), value :: dev_num, dev_type, property
    integer(8) :: acc_get_property
  end function
  subroutine acc_get_property_string(dev_num, dev_type, property, string) &
      bind(c, name="gangplank_acc_get_property_string")
    integer(4), value :: dev_num, dev_type, property
    character(*), intent(out) :: string
  end subroutine
  subroutine acc_init(dev_type) bind(c)
    integer(4), value :: dev_type
  end subroutine
  subroutine acc_init_device(dev_num, dev_type) bind(c)
    integer(4), value :: dev_num, dev_type
  end subroutine
  subroutine acc_shutdown(dev_type) bind(c)
    integer(4), value :: dev_type
  end subroutine
  subroutine acc_shutdown_device(dev_num, dev_type) bind(c)
    integer(4), value :: dev_num, dev_type
  end subroutine
  pure function acc_on_device(dev_type) bind(c)
    integer(4), value :: dev_type
    logical(4) :: acc_on_device
  end function
  function acc_async_test(wait_arg) bind(c)
    integer(4), value :: wait_arg
    logical(4) :: acc_async_test
  end function
  function acc_async_test_device(wait_arg, dev_num) bind(c)
    integer(4), value :: wait_arg, dev_num
    logical(4) :: acc_async_test_device
  end function
  function acc_async_test_all() bind(c)
    logical(4) :: acc_async_test_all
  end function
  function acc_async_test_all_device(dev_num) bind(c)
    integer(4), value :: dev_num
    logical(4) :: acc_async_test_all_device
  end function
  subroutine acc_wait(wait_arg) bind(c)
    integer(4), value :: wait_arg
  end subroutine
  subroutine acc_wait_device(wait_arg, dev_num) bind(c)
    integer(4), value :: wait_arg, dev_num
  end subroutine
  subroutine acc_wait_async(wait_arg, async_arg) bind(c)
    integer(4), value :: wait_arg, async_arg
  end subroutine
  subroutine acc_wait_device_async(wait_arg, async_arg, dev_num) bind(c)
    integer(4), value :: wait_arg, async_arg, dev_num
  end subroutine
  subroutine acc_wait_all() bind(c)
  end subroutine
  subroutine acc_wait_all_device(dev_num) bind(c)
    integer(4), value :: dev_num
  end subroutine
  subroutine acc_wait_all_async(async_arg) bind(c)
    integer(4), value :: async_arg
  end subroutine
  subroutine acc_wait_all_device_async(async_arg, dev_num) bind(c)
    integer(4), value :: async_arg, dev_num
  end subroutine
  function acc_wait_any(count, wait_arg) bind(c, name="gangplank_acc_wait_any")
    integer(4), value :: count
    integer(4), dimension(*), intent(in) :: wait_arg
    integer(4) :: acc_wait_any
  end function
  function acc_wait_any_device(count, wait_arg, dev_num) bind(c, name="gangplank_acc_wait_any_device")
    integer(4), value :: count, dev_num
    integer(4), dimension(*), intent(in) :: wait_arg
    integer(4) :: acc_wait_any_device
  end function
  function acc_get_default_async() bind(c)
    integer(4) :: acc_get_default_async
  end function
  subroutine acc_set_default_async(async_arg) bind(c)
    integer(4), value :: async_arg
  end subroutine
  function acc_malloc(bytes) bind(c, name="gangplank_acc_malloc")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(*), dimension(..), intent(in) :: bytes
    type(c_ptr) :: acc_malloc
  end function
  subroutine acc_free(data_dev) bind(c)
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: data_dev
  end subroutine
  function acc_deviceptr(data_arg) bind(c, name="gangplank_acc_deviceptr")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(*), dimension(..) :: data_arg
    type(c_ptr) :: acc_deviceptr
  end function
  function acc_hostptr(data_dev) bind(c)
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: data_dev
    type(c_ptr) :: acc_hostptr
  end function
  subroutine acc_map_data(data_arg, data_dev, bytes) bind(c, name="gangplank_acc_map_data")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(*), dimension(..) :: data_arg
    type(c_ptr), value :: data_dev
    type(*), dimension(..), intent(in) :: bytes
  end subroutine
  subroutine acc_unmap_data(data_arg) bind(c, name="gangplank_acc_unmap_data")
    type(*), dimension(..) :: data_arg
  end subroutine
  function acc_is_present(data_arg, bytes) bind(c, name="gangplank_acc_is_present")
    type(*), dimension(..) :: data_arg
    type(*), dimension(..), intent(in), optional :: bytes
    logical(4) :: acc_is_present
  end function
  subroutine acc_memcpy_to_device(data_dev_dest, data_host_src, bytes, async_arg) &
      bind(c, name="gangplank_acc_memcpy_to_device")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: data_dev_dest
    type(*), dimension(..) :: data_host_src
    type(*), dimension(..), intent(in) :: bytes
    type(*), dimension(..), intent(in), optional :: async_arg
  end subroutine
  subroutine acc_memcpy_from_device(data_host_dest, data_dev_src, bytes, async_arg) &
      bind(c, name="gangplank_acc_memcpy_from_device")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(*), dimension(..) :: data_host_dest
    type(c_ptr), value :: data_dev_src
    type(*), dimension(..), intent(in) :: bytes
    type(*), dimension(..), intent(in), optional :: async_arg
  end subroutine
  subroutine acc_memcpy_device(data_dev_dest, data_dev_src, bytes, async_arg) &
      bind(c, name="gangplank_acc_memcpy_device")
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: data_dev_dest, data_dev_src
    type(*), dimension(..), intent(in) :: bytes
    type(*), dimension(..), intent(in), optional :: async_arg
  end subroutine
  subroutine acc_memcpy_d2d(data_arg_dest, data_arg_src, bytes, dev_num_dest, dev_num_src, async_arg_src) &
      bind(c, name="gangplank_acc_memcpy_d2d")
    type(*), dimension(..) :: data_arg_dest, data_arg_src
    type(*), dimension(..), intent(in) :: bytes
    integer(4), value :: dev_num_dest, dev_num_src
    type(*), dimension(..), intent(in), optional :: async_arg_src
  end subroutine
  subroutine acc_copyin(data_arg, bytes) bind(c, name="gangplank_acc_copyin")
    type(*), dimension(..) :: data_arg
    type(*), dimension(..), intent(in), optional :: bytes
  end subroutine
  subroutine acc_copyin_async(data_arg, bytes, async_arg) bind(c, name="gangplank_acc_copyin_async")
    type(*), dimension(..) :: data_arg
    type(*), dimension(..), intent(in), optional :: bytes, async_arg
  end subroutine
  subroutine acc_attach(ptr_addr) bind(c)
    type(*), dimension(..) :: ptr_addr
  end subroutine
  subroutine acc_attach_async(ptr_addr, async_arg) bind(c)
    type(*), dimension(..) :: ptr_addr
    integer(4), value :: async_arg
  end subroutine
end interface

procedure(acc_copyin), bind(c, name="gangplank_acc_create") :: acc_create
procedure(acc_copyin), bind(c, name="gangplank_acc_copyout") :: acc_copyout
procedure(acc_copyin), bind(c, name="gangplank_acc_copyout_finalize") :: acc_copyout_finalize
procedure(acc_copyin), bind(c, name="gangplank_acc_delete") :: acc_delete
procedure(acc_copyin), bind(c, name="gangplank_acc_delete_finalize") :: acc_delete_finalize
procedure(acc_copyin), bind(c, name="gangplank_acc_update_device") :: acc_update_device
procedure(acc_copyin), bind(c, name="gangplank_acc_update_self") :: acc_update_self
procedure(acc_copyin_async), bind(c, name="gangplank_acc_create_async") :: acc_create_async
procedure(acc_copyin_async), bind(c, name="gangplank_acc_copyout_async") :: acc_copyout_async
procedure(acc_copyin_async), bind(c, name="gangplank_acc_copyout_finalize_async") :: acc_copyout_finalize_async
procedure(acc_copyin_async), bind(c, name="gangplank_acc_delete_async") :: acc_delete_async
procedure(acc_copyin_async), bind(c, name="gangplank_acc_delete_finalize_async") :: acc_delete_finalize_async
procedure(acc_copyin_async), bind(c, name="gangplank_acc_update_device_async") :: acc_update_device_async
procedure(acc_copyin_async), bind(c, name="gangplank_acc_update_self_async") :: acc_update_self_async
procedure(acc_attach), bind(c) :: acc_detach, acc_detach_finalize
procedure(acc_attach_async), bind(c) :: acc_detach_async, acc_detach_finalize_async

generic :: acc_pcopyin => acc_copyin
generic :: acc_present_or_copyin => acc_copyin
generic :: acc_pcreate => acc_create
generic :: acc_present_or_create => acc_create
generic :: acc_async_wait => acc_wait
generic :: acc_async_wait_all => acc_wait_all
generic :: acc_memcpy_to_device_async => acc_memcpy_to_device
generic :: acc_memcpy_from_device_async => acc_memcpy_from_device
generic :: acc_memcpy_device_async => acc_memcpy_device
generic :: acc_memcpy_d2d_async => acc_memcpy_d2d
