! flang gives `max`, `min`, `iand`, `ior` and `ieor` on one type the same recipe.
program main
  implicit none
  integer :: i, j, common_bits, any_bits, parity, least
  real(8) :: a(4, 50), lowest, highest, scaled

  a = reshape([(mod(37*i, 101) - 40.5d0, i=1, size(a))], shape(a))
  lowest = 99
  highest = -99
  common_bits = -1
  any_bits = 0
  parity = 0
  least = 99
  do concurrent (i=1:50) reduce(min:lowest, least) reduce(max:highest) &
      reduce(iand:common_bits) reduce(ior:any_bits) reduce(ieor:parity)
    lowest = min(lowest, a(1, i))
    if (least > i + 3) least = i + 3
    common_bits = iand(common_bits, i + 64)
    any_bits = ior(any_bits, i)
    parity = ieor(parity, i)
    do concurrent (j=1:4) local(scaled) reduce(max:highest)
      scaled = j*a(j, i)
      highest = max(highest, scaled)
    end do
  end do
  print *, lowest, highest, least, common_bits, any_bits, parity
end program
