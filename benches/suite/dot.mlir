// The dot product of two vectors.
func.func @dot(%x: memref<?xf32>, %y: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?xf32>
  %dot = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
    %xi = memref.load %x[%i] : memref<?xf32>
    %yi = memref.load %y[%i] : memref<?xf32>
    %product = arith.mulf %xi, %yi fastmath<contract> : f32
    scf.reduce(%product : f32) {
    ^bb0(%lhs: f32, %rhs: f32):
      %both = arith.addf %lhs, %rhs fastmath<contract> : f32
      scf.reduce.return %both : f32
    }
  }
  return %dot : f32
}

func.func @main() {
  %c11 = arith.constant 11 : index
  %c17 = arith.constant 17 : index
  %c16384 = arith.constant 16384 : index
  %x = func.call @numbers(%c16384, %c11) : (index, index) -> memref<?xf32>
  %y = func.call @numbers(%c16384, %c17) : (index, index) -> memref<?xf32>
  %result = func.call @dot(%x, %y) : (memref<?xf32>, memref<?xf32>) -> f32
  %whole = arith.fptosi %result : f32 to i32
  vector.print %whole : i32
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
