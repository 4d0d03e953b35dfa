! OpenMP's private, firstprivate, lastprivate and reductions, on scalars, arrays, allocatables and derived types.
program main
  implicit none
  type pair
    integer :: low, high(2)
  end type
  integer, parameter :: n = 50
  integer :: out(n), counts(4), last, offset, kept, product, i, k, ticket, next
  integer, allocatable :: work(:), start(:)
  type(pair) :: limits
  logical :: is_sorted
  complex :: sum_z
  !$omp declare reduction(larger : integer : omp_out = max(omp_out, omp_in)) initializer(omp_priv = -99)

  allocate(work(0:2), start(3))
  start = [1, 2, 3]
  limits = pair(2, [30, 40])
  counts = 0
  offset = 7
  kept = 1
  product = 1
  is_sorted = .true.
  sum_z = (1, 0)
  !$omp target teams distribute parallel do private(work) firstprivate(start, limits) map(from: out) &
  !$omp   reduction(+: counts, sum_z) reduction(*: product) reduction(.and.: is_sorted)
  do i = 1, n
    work = start*i
    out(i) = min(max(sum(work) + offset, limits%low), limits%high(2)*5) + lbound(work, 1)
    counts(mod(i, 4) + 1) = counts(mod(i, 4) + 1) + i
    if (mod(i, 10) == 0) product = product*2
    is_sorted = is_sorted .and. work(0) < work(2)
    sum_z = sum_z + cmplx(i, -1)
  end do
  print '(10I5)', out, counts, product
  print '(L1, 2F8.1)', is_sorted, sum_z

  k = -5
  next = 0
  !$omp target map(tofrom: last, k, next, out)
  kept = kept + 10
  !$omp parallel do lastprivate(last) reduction(larger: k) private(ticket)
  do i = 1, n
    last = i*kept
    k = max(k, mod(i*13, 31))
    !$omp atomic capture
    next = next + 2
    ticket = next
    !$omp end atomic
    out(ticket/2) = ticket
  end do
  !$omp end target
  print '(4I6)', last, k, next, sum(out)

  call bump(counts(::2))
  call bump(counts, start(3:1:-1))
  print '(4I6)', counts
contains
  subroutine bump(x, by)
    integer :: x(:), j
    integer, optional :: by(:)
    !$omp target teams distribute parallel do
    do j = 1, size(x)
      x(j) = x(j) + 1
      if (present(by)) x(j) = x(j) + by(min(j, size(by)))
    end do
  end subroutine
end program
