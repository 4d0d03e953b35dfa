// Reads one array and writes another, as fast as the device's memory goes.
func.func @main(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %from = gpu.alloc (%n) : memref<?xf32>
  %to = gpu.alloc (%n) : memref<?xf32>
  gpu.memset %from, %one : memref<?xf32>, f32
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %value = memref.load %from[%i] : memref<?xf32>
    memref.store %value, %to[%i] : memref<?xf32>
  }
  gpu.dealloc %from : memref<?xf32>
  gpu.dealloc %to : memref<?xf32>
  return
}
