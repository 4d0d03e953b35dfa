// Every thread stores the block's sum to one place, which FXC takes for a race unless the address seems to vary.
// In the second store it does, but FXC knows that the quotient is 0.
memref.global @terms : memref<4xf32> = dense<[1.0, 2.0, 3.0, 4.0]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %terms = memref.get_global @terms : memref<4xf32>
  %out = memref.alloc() : memref<2xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %term = memref.load %terms[%i] : memref<4xf32>
    %sum = gpu.all_reduce add %term uniform {} : (f32) -> f32
    memref.store %sum, %out[%c0] : memref<2xf32>
    %product = gpu.all_reduce mul %term uniform {} : (f32) -> f32
    %group = arith.divui %i, %c4 : index
    %place = arith.addi %group, %c1 : index
    memref.store %product, %out[%place] : memref<2xf32>
    gpu.terminator
  }
  %all = vector.load %out[%c0] : memref<2xf32>, vector<2xf32>
  vector.print %all : vector<2xf32>
  return
}
