// y += x / 4, `rounds` times. Each round depends on the last.
func.func @saxpy(%rounds: index, %x: memref<?xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %quarter = arith.constant 0.25 : f32
  %n = memref.dim %y, %c0 : memref<?xf32>
  scf.for %round = %c0 to %rounds step %c1 {
    scf.parallel (%i) = (%c0) to (%n) step (%c1) {
      %xi = memref.load %x[%i] : memref<?xf32>
      %yi = memref.load %y[%i] : memref<?xf32>
      %product = arith.mulf %xi, %quarter fastmath<contract> : f32
      %sum = arith.addf %product, %yi fastmath<contract> : f32
      memref.store %sum, %y[%i] : memref<?xf32>
    }
  }
  return
}
