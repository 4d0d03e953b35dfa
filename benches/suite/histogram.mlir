// Adds to each bin how many of the keys name it.
func.func @histogram(%keys: memref<?xi32>, %bins: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %n = memref.dim %keys, %c0 : memref<?xi32>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %key = memref.load %keys[%i] : memref<?xi32>
    %bin = arith.index_cast %key : i32 to index
    %before = memref.atomic_rmw addi %one, %bins[%bin] : (i32, memref<?xi32>) -> i32
  }
  return
}

func.func @main() {
  %c11 = arith.constant 11 : index
  %c251 = arith.constant 251 : index
  %c256 = arith.constant 256 : index
  %c16384 = arith.constant 16384 : index
  %keys = func.call @numbers(%c16384, %c251) : (index, index) -> memref<?xi32>
  %bins = func.call @numbers(%c256, %c11) : (index, index) -> memref<?xi32>
  func.call @histogram(%keys, %bins) : (memref<?xi32>, memref<?xi32>) -> ()
  func.call @print_checksum(%bins) : (memref<?xi32>) -> ()
  return
}

// The squares, modulo a number.
func.func private @numbers(%n: index, %modulus: index) -> memref<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = memref.alloc(%n) : memref<?xi32>
  scf.for %i = %c0 to %n step %c1 {
    %square = arith.muli %i, %i : index
    %rest = arith.remui %square, %modulus : index
    %whole = arith.index_cast %rest : index to i32
    memref.store %whole, %x[%i] : memref<?xi32>
  }
  return %x : memref<?xi32>
}

func.func private @print_checksum(%x: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %factor = arith.constant 31 : i64
  %n = memref.dim %x, %c0 : memref<?xi32>
  %checksum = scf.for %i = %c0 to %n step %c1 iter_args(%before = %factor) -> i64 {
    %bits = memref.load %x[%i] : memref<?xi32>
    %wide = arith.extui %bits : i32 to i64
    %scaled = arith.muli %before, %factor : i64
    %after = arith.addi %scaled, %wide : i64
    scf.yield %after : i64
  }
  vector.print %checksum : i64
  return
}
