program main
  use omp_lib
  integer(omp_event_handle_kind) :: event
  !$omp task detach(event) ! error: a task can't be detached
  print *, 1
  !$omp end task
end program
