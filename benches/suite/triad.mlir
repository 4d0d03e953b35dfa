// a = b + s c, as in STREAM.
func.func @triad(%s: f32, %b: memref<?xf32>, %c: memref<?xf32>, %a: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %bi = memref.load %b[%i] : memref<?xf32>
    %ci = memref.load %c[%i] : memref<?xf32>
    %product = arith.mulf %s, %ci fastmath<contract> : f32
    %sum = arith.addf %bi, %product fastmath<contract> : f32
    memref.store %sum, %a[%i] : memref<?xf32>
  }
  return
}

func.func @main() {
  %c11 = arith.constant 11 : index
  %c17 = arith.constant 17 : index
  %c19 = arith.constant 19 : index
  %c4096 = arith.constant 4096 : index
  %s = arith.constant 3.0 : f32
  %b = func.call @numbers(%c4096, %c11) : (index, index) -> memref<?xf32>
  %c = func.call @numbers(%c4096, %c17) : (index, index) -> memref<?xf32>
  %a = func.call @numbers(%c4096, %c19) : (index, index) -> memref<?xf32>
  func.call @triad(%s, %b, %c, %a) : (f32, memref<?xf32>, memref<?xf32>, memref<?xf32>) -> ()
  func.call @print_checksum(%a) : (memref<?xf32>) -> ()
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
