// Parallel loops whose bounds are too far apart to subtract in 64 bits. Each function counts its iterations.
// `@marks` and `@empty` have bounds that would overflow if they were moved to align their stores.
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

func.func @marks(%lb: index, %ub: index, %shift: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %marks = memref.alloc() : memref<100xi32>
  linalg.fill ins(%zero : i32) outs(%marks : memref<100xi32>)
  scf.parallel (%i) = (%lb) to (%ub) step (%c1) {
    %j = arith.subi %i, %shift : index
    memref.store %one, %marks[%j] : memref<100xi32>
  }
  %count = scf.for %i = %c0 to %c100 step %c1 iter_args(%sum = %zero) -> i32 {
    %mark = memref.load %marks[%i] : memref<100xi32>
    %next = arith.addi %sum, %mark : i32
    scf.yield %next : i32
  }
  vector.print %count : i32
  memref.dealloc %marks : memref<100xi32>
  return
}

func.func @empty(%lb: index, %ub: index) {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %marks = memref.alloc() : memref<100xi32>
  memref.store %zero, %marks[%c5] : memref<100xi32>
  scf.parallel (%i) = (%lb) to (%ub) step (%c1) {
    memref.store %one, %marks[%i] : memref<100xi32>
  }
  %mark = memref.load %marks[%c5] : memref<100xi32>
  vector.print %mark : i32
  memref.dealloc %marks : memref<100xi32>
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
  %top = arith.constant 9223372036854775807 : index
  %near = arith.constant 9223372036854775710 : index
  %nearer = arith.constant 9223372036854775799 : index
  func.call @marks(%near, %top, %near) : (index, index, index) -> ()
  func.call @marks(%nearer, %top, %near) : (index, index, index) -> ()
  func.call @marks(%top, %c1, %near) : (index, index, index) -> ()
  func.call @empty(%top, %c1) : (index, index) -> ()
  return
}
