// Parallel loops whose bounds are too far apart to subtract in 64 bits. Each function counts its iterations.
func.func @plain(%lb: index, %ub: index, %step: index) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %trips = scf.parallel (%i) = (%lb) to (%ub) step (%step) init (%zero) -> i32 {
    scf.reduce(%one : i32) {
    ^bb0(%p: i32, %q: i32):
      %sum = arith.addi %p, %q : i32
      scf.reduce.return %sum : i32
    }
  }
  vector.print %trips : i32
  return
}

func.func @inclusive(%first: i64, %last: i64, %step: i64) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %c0 = arith.constant 0 : index
  %trips = memref.alloca() : memref<1xi32>
  memref.store %zero, %trips[%c0] : memref<1xi32>
  acc.parallel {
    acc.loop gang vector control(%i : i64) = (%first : i64) to (%last : i64) step (%step : i64) {
      %old = memref.atomic_rmw addi %one, %trips[%c0] : (i32, memref<1xi32>) -> i32
      acc.yield
    } attributes {independent = [#acc.device_type<none>], inclusiveUpperbound = array<i1: true>}
    acc.yield
  }
  %count = memref.load %trips[%c0] : memref<1xi32>
  vector.print %count : i32
  return
}

func.func @main() {
  %low = arith.constant -4611686018427387904 : index
  %high = arith.constant 4611686018427387904 : index
  %higher = arith.constant 4611686018427387905 : index
  %step = arith.constant 36028797018963968 : index
  %c1 = arith.constant 1 : index
  func.call @plain(%low, %high, %step) : (index, index, index) -> ()
  func.call @plain(%low, %higher, %step) : (index, index, index) -> ()
  func.call @plain(%higher, %low, %c1) : (index, index, index) -> ()
  %first = arith.constant -4611686018427387904 : i64
  %last = arith.constant 4611686018427387904 : i64
  %up = arith.constant 54043195528445952 : i64
  %down = arith.constant -54043195528445952 : i64
  func.call @inclusive(%first, %last, %up) : (i64, i64, i64) -> ()
  func.call @inclusive(%last, %first, %down) : (i64, i64, i64) -> ()
  func.call @inclusive(%last, %first, %up) : (i64, i64, i64) -> ()
  return
}
