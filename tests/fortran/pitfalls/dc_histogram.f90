! Accumulations into elements that the data picks.
program histogram
  implicit none
  integer :: counts(4), node(2, 1000), i, k
  real(8) :: force(50), highest(50)

  counts = 0
  force = 0
  highest = 0
  node = reshape([(mod(i*i, 50) + 1, i = 1, 2000)], [2, 1000])
  do concurrent (i = 1:1000)
    k = mod(i, 4) + 1
    counts(k) = counts(k) + 1
    force(node(1, i)) = force(node(1, i)) + i + 0.5d0
    force(node(2, i)) = force(node(2, i)) - 2*i
    highest(node(1, i)) = max(highest(node(1, i)), dble(i))
  end do
  print '(4i6)', counts
  print '(2f14.1)', sum(force*[(i, i = 1, 50)]), sum(highest)
end
