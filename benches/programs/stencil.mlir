// Each inner point of y becomes the sum of its four neighbours in x, `rounds` times.
func.func @stencil(%rounds: index, %x: memref<?x?xf32>, %y: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %side = memref.dim %y, %c0 : memref<?x?xf32>
  %end = arith.subi %side, %c1 : index
  scf.for %round = %c0 to %rounds step %c1 {
    scf.parallel (%i, %j) = (%c1, %c1) to (%end, %end) step (%c1, %c1) {
      func.call @point(%x, %y, %i, %j) : (memref<?x?xf32>, memref<?x?xf32>, index, index) -> ()
    }
  }
  return
}
