// One point of the stencil, whichever way its loop is written.
func.func private @point(%x: memref<?x?xf32>, %y: memref<?x?xf32>, %i: index, %j: index) {
  %c1 = arith.constant 1 : index
  %up = arith.subi %i, %c1 : index
  %down = arith.addi %i, %c1 : index
  %left = arith.subi %j, %c1 : index
  %right = arith.addi %j, %c1 : index
  %north = memref.load %x[%up, %j] : memref<?x?xf32>
  %south = memref.load %x[%down, %j] : memref<?x?xf32>
  %west = memref.load %x[%i, %left] : memref<?x?xf32>
  %east = memref.load %x[%i, %right] : memref<?x?xf32>
  %column = arith.addf %north, %south : f32
  %row = arith.addf %west, %east : f32
  %sum = arith.addf %column, %row : f32
  memref.store %sum, %y[%i, %j] : memref<?x?xf32>
  return
}
