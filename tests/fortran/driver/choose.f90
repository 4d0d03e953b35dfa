! Says where its regions run, after choosing a device as its argument says.
program choose
  use omp_lib
  use openacc
  implicit none
  logical :: is_acc_host, is_omp_host
  character(8) :: wanted

  call get_command_argument(1, wanted)
  if (wanted == 'nvidia') call acc_init(acc_device_nvidia)
  if (wanted == 'any') then
    call acc_set_device_num(0, acc_device_not_host)
    call omp_set_default_device(0)
  end if
  !$acc serial copyout(is_acc_host)
  is_acc_host = acc_on_device(acc_device_host)
  !$acc end serial
  !$omp target map(from: is_omp_host)
  is_omp_host = omp_is_initial_device()
  !$omp end target
  print '(i0, a, i0, 4a)', acc_get_num_devices(acc_device_nvidia), ' GPUs of ', acc_get_num_devices(acc_device_not_host), &
    ': ', trim(merge('host  ', 'device', is_acc_host)), ' ', trim(merge('host  ', 'device', is_omp_host))
end program
