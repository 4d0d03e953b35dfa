// A sum is -0 only if all its terms are. Each row has the subgroup's sum and the block's, as bits.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %sums = memref.alloc() : memref<2x2xi32>
  %terms = memref.alloc() : memref<2x4xf32>
  %zeros = arith.constant dense<[[-0.0, -0.0, -0.0, -0.0], [-0.0, -0.0, 0.0, -0.0]]> : vector<2x4xf32>
  vector.transfer_write %zeros, %terms[%c0, %c0] : vector<2x4xf32>, memref<2x4xf32>
  gpu.launch blocks(%row, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %term = memref.load %terms[%row, %i] : memref<2x4xf32>
    %of_subgroup = gpu.subgroup_reduce add %term uniform : (f32) -> f32
    %of_block = gpu.all_reduce add %term uniform {} : (f32) -> f32
    %subgroup_bits = arith.bitcast %of_subgroup : f32 to i32
    %block_bits = arith.bitcast %of_block : f32 to i32
    memref.store %subgroup_bits, %sums[%row, %c0] : memref<2x2xi32>
    memref.store %block_bits, %sums[%row, %c1] : memref<2x2xi32>
    gpu.terminator
  }
  %padding = arith.constant 1 : i32
  %all = vector.transfer_read %sums[%c0, %c0], %padding : memref<2x2xi32>, vector<2x2xi32>
  vector.print %all : vector<2x2xi32>
  return
}
