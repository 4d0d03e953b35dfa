! Derived types whose tables other files need in each way.
module shapes
  implicit none
  type point
    integer :: x = 3, y = 4
  end type
  type shape
    type(point) :: corner
    integer, allocatable :: sides(:)
  contains
    procedure :: name => shape_name
  end type
  type, extends(shape) :: square
  contains
    procedure :: name => square_name
  end type
  type sized(k)
    integer, kind :: k
    integer(k) :: count = 7
    integer(k), allocatable :: items(:)
  end type
  type(point) :: origin
  class(shape), allocatable :: any_shape
contains
  character(6) function shape_name(this)
    class(shape) :: this
    shape_name = 'shape'
  end function

  character(6) function square_name(this)
    class(square) :: this
    square_name = 'square'
  end function

  subroutine make_square
    allocate (square :: any_shape)
  end subroutine
end module
