type view
  real, pointer :: row(:)
end type
type(view) :: v
real, target :: a(4)
!$acc serial
v%row => a ! error: can't both associate `v%row`, which the host shares, and use it
v%row(1) = 1
!$acc end serial
end
