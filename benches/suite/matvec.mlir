// y += a x, as `linalg.matvec` is lowered to loops.
func.func @matvec(%a: memref<?x?xf32>, %x: memref<?xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %a, %c0 : memref<?x?xf32>
  %columns = memref.dim %a, %c1 : memref<?x?xf32>
  scf.parallel (%i) = (%c0) to (%rows) step (%c1) {
    scf.for %j = %c0 to %columns step %c1 {
      %aij = memref.load %a[%i, %j] : memref<?x?xf32>
      %xj = memref.load %x[%j] : memref<?xf32>
      %before = memref.load %y[%i] : memref<?xf32>
      %product = arith.mulf %aij, %xj fastmath<contract> : f32
      %after = arith.addf %before, %product fastmath<contract> : f32
      memref.store %after, %y[%i] : memref<?xf32>
    }
  }
  return
}

func.func @main() {
  %c11 = arith.constant 11 : index
  %c17 = arith.constant 17 : index
  %c19 = arith.constant 19 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %c8192 = arith.constant 8192 : index
  %a_flat = func.call @numbers(%c8192, %c11) : (index, index) -> memref<?xf32>
  %a = memref.reinterpret_cast %a_flat to offset: [0], sizes: [%c128, %c64], strides: [%c64, 1]
      : memref<?xf32> to memref<?x?xf32>
  %x = func.call @numbers(%c64, %c17) : (index, index) -> memref<?xf32>
  %y = func.call @numbers(%c128, %c19) : (index, index) -> memref<?xf32>
  func.call @matvec(%a, %x, %y) : (memref<?x?xf32>, memref<?xf32>, memref<?xf32>) -> ()
  func.call @print_checksum(%y) : (memref<?xf32>) -> ()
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
