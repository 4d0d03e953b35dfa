// DXC 1.9.0 turns loops like these into formulas in 33 bits, and then refuses its own output. Each row has the sum of the
// counter, the last of its squares, the rounds of a triangular nest, and the sum of the cubes by a `while`.
memref.global @counts : memref<2xi32> = dense<[10, 7]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %counts = memref.get_global @counts : memref<2xi32>
  %out = memref.alloc() : memref<2x4xi32>
  scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
    %n = memref.load %counts[%i] : memref<2xi32>
    %sum, %square = scf.for %k = %zero to %n step %one iter_args(%before = %zero, %last = %zero) -> (i32, i32) : i32 {
      %after = arith.addi %before, %k : i32
      %product = arith.muli %k, %k : i32
      scf.yield %after, %product : i32, i32
    }
    %rounds = scf.for %k = %zero to %n step %one iter_args(%outer = %zero) -> i32 : i32 {
      %counted = scf.for %j = %zero to %k step %one iter_args(%inner = %outer) -> i32 : i32 {
        %more = arith.addi %inner, %one : i32
        scf.yield %more : i32
      }
      scf.yield %counted : i32
    }
    %end, %cubes = scf.while (%k = %zero, %before = %zero) : (i32, i32) -> (i32, i32) {
      %again = arith.cmpi slt, %k, %n : i32
      scf.condition(%again) %k, %before : i32, i32
    } do {
    ^bb0(%k: i32, %before: i32):
      %product = arith.muli %k, %k : i32
      %cube = arith.muli %product, %k : i32
      %after = arith.addi %before, %cube : i32
      %next = arith.addi %k, %one : i32
      scf.yield %next, %after : i32, i32
    }
    memref.store %sum, %out[%i, %c0] : memref<2x4xi32>
    memref.store %square, %out[%i, %c1] : memref<2x4xi32>
    memref.store %rounds, %out[%i, %c2] : memref<2x4xi32>
    memref.store %cubes, %out[%i, %c3] : memref<2x4xi32>
  }
  %all = vector.transfer_read %out[%c0, %c0], %zero : memref<2x4xi32>, vector<2x4xi32>
  vector.print %all : vector<2x4xi32>
  return
}
