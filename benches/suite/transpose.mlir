// b becomes the transpose of a.
func.func @transpose(%a: memref<?x?xf32>, %b: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %b, %c0 : memref<?x?xf32>
  %columns = memref.dim %b, %c1 : memref<?x?xf32>
  scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) {
    %aji = memref.load %a[%j, %i] : memref<?x?xf32>
    memref.store %aji, %b[%i, %j] : memref<?x?xf32>
  }
  return
}

func.func @main() {
  %c11 = arith.constant 11 : index
  %c17 = arith.constant 17 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %c8192 = arith.constant 8192 : index
  %a_flat = func.call @numbers(%c8192, %c11) : (index, index) -> memref<?xf32>
  %a = memref.reinterpret_cast %a_flat to offset: [0], sizes: [%c64, %c128], strides: [%c128, 1]
      : memref<?xf32> to memref<?x?xf32>
  %b_flat = func.call @numbers(%c8192, %c17) : (index, index) -> memref<?xf32>
  %b = memref.reinterpret_cast %b_flat to offset: [0], sizes: [%c128, %c64], strides: [%c64, 1]
      : memref<?xf32> to memref<?x?xf32>
  func.call @transpose(%a, %b) : (memref<?x?xf32>, memref<?x?xf32>) -> ()
  func.call @print_checksum(%b_flat) : (memref<?xf32>) -> ()
  return
}

// The squares, modulo a number.
func.func private @numbers(%n: index, %modulus: index) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = memref.alloc(%n) : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %square = arith.muli %i, %i : index
    %rest = arith.remui %square, %modulus : index
    %whole = arith.index_cast %rest : index to i32
    %value = arith.sitofp %whole : i32 to f32
    memref.store %value, %x[%i] : memref<?xf32>
  }
  return %x : memref<?xf32>
}

func.func private @print_checksum(%x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %factor = arith.constant 31 : i64
  %n = memref.dim %x, %c0 : memref<?xf32>
  %checksum = scf.for %i = %c0 to %n step %c1 iter_args(%before = %factor) -> i64 {
    %value = memref.load %x[%i] : memref<?xf32>
    %bits = arith.bitcast %value : f32 to i32
    %wide = arith.extui %bits : i32 to i64
    %scaled = arith.muli %before, %factor : i64
    %after = arith.addi %scaled, %wide : i64
    scf.yield %after : i64
  }
  vector.print %checksum : i64
  return
}
