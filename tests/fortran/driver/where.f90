! Says where its regions run. With an argument, it goes on to a mistake.
program where
  use omp_lib
  implicit none
  include 'openacc_lib.h'
  logical :: is_acc_host, is_omp_host
  integer :: values(8), i
  character(8) :: mistake

  !$acc serial copyout(is_acc_host)
  is_acc_host = acc_on_device(acc_device_host)
  !$acc end serial
  !$omp target map(from: is_omp_host)
  is_omp_host = omp_is_initial_device()
  !$omp end target
  print '(a, 1x, a)', trim(merge('host  ', 'device', is_acc_host)), trim(merge('host  ', 'device', is_omp_host))

  values = 0
  call get_command_argument(1, mistake)
  select case (mistake)
  case ('absent')
    !$acc update self(values)
  case ('partly')
    !$acc enter data copyin(values(1:4))
    !$acc parallel loop copy(values(3:6))
    do i = 3, 6
      values(i) = i
    end do
  case ('number')
    !$omp target update to(values) device(40)
  case ('routine')
    call acc_update_self(values(2:3))
  end select
end program
