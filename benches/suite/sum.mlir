// The sum of a vector.
func.func @sum(%x: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?xf32>
  %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
    %xi = memref.load %x[%i] : memref<?xf32>
    scf.reduce(%xi : f32) {
    ^bb0(%lhs: f32, %rhs: f32):
      %both = arith.addf %lhs, %rhs : f32
      scf.reduce.return %both : f32
    }
  }
  return %sum : f32
}

func.func @main() {
  %c19 = arith.constant 19 : index
  %c16384 = arith.constant 16384 : index
  %x = func.call @numbers(%c16384, %c19) : (index, index) -> memref<?xf32>
  %result = func.call @sum(%x) : (memref<?xf32>) -> f32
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
