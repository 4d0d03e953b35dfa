// WGSL refuses each of these while it compiles, though none runs unless %is_wanted.
func.func @unfoldable(%x: memref<?xi32>, %y: memref<?xf32>, %is_wanted: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : memref<?xi32>
  %zero = arith.constant 0 : i32
  %long = arith.constant 40 : i32
  %huge = arith.constant 3.40282347e38 : f32
  %infinity = arith.constant 0x7F800000 : f32
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    scf.if %is_wanted {
      %integer = memref.load %x[%i] : memref<?xi32>
      %quotient = arith.divsi %integer, %zero : i32
      %rest = arith.remui %quotient, %zero : i32
      %shifted = arith.shli %rest, %long : i32
      memref.store %shifted, %x[%i] : memref<?xi32>
      %float = memref.load %y[%i] : memref<?xf32>
      %is_large = arith.cmpf ogt, %float, %huge : f32
      %chosen = arith.select %is_large, %infinity, %float : f32
      memref.store %chosen, %y[%i] : memref<?xf32>
    }
  }
  return
}
