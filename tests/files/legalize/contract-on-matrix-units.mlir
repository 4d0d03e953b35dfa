// RUN: gangplank opt %s --lower-matrices --target desktop+matrices | FileCheck %s

// CHECK-LABEL: gpu.func @together_matrices
// CHECK: scf.for
// CHECK: gpu.subgroup_mma_load_matrix {{.*}} {leadDimension = 64 : index} {{.*}} "AOp">
// CHECK: gpu.subgroup_mma_load_matrix {{.*}} {leadDimension = 64 : index, transpose} {{.*}} "BOp">
// CHECK: gpu.subgroup_mma_compute
// CHECK: gpu.subgroup_mma_store_matrix
// CHECK-LABEL: gpu.func @together(
// CHECK: vector.contract
// CHECK-NOT: mma
#maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
gpu.module @m {
  gpu.func @together(%a: memref<64x64xf16>, %c: memref<64x16xf32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %c64 = arith.constant 64 : index
    %pad = arith.constant 0.0 : f16
    %zeros = arith.constant dense<0.0> : vector<16x16xf32>
    %block = gpu.block_id x
    %row = arith.muli %block, %c16 : index
    %sum = scf.for %k = %c0 to %c64 step %c16 iter_args(%so_far = %zeros) -> vector<16x16xf32> {
      %x = vector.transfer_read %a[%row, %k], %pad {in_bounds = [true, true]} : memref<64x64xf16>, vector<16x16xf16>
      %y = vector.load %a[%c0, %k] : memref<64x64xf16>, vector<16x16xf16>
      %wide_x = arith.extf %x : vector<16x16xf16> to vector<16x16xf32>
      %wide_y = arith.extf %y : vector<16x16xf16> to vector<16x16xf32>
      %next = vector.contract {indexing_maps = #maps, iterator_types = ["parallel", "parallel", "reduction"]} %wide_x, %wide_y, %so_far
          : vector<16x16xf32>, vector<16x16xf32> into vector<16x16xf32>
      scf.yield %next : vector<16x16xf32>
    }
    vector.transfer_write %sum, %c[%row, %c0] {in_bounds = [true, true]} : vector<16x16xf32>, memref<64x16xf32>
    gpu.return
  }

  // Each thread has tiles of its own.
  gpu.func @apart(%a: memref<?x16xf16>, %c: memref<?x16xf32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %zeros = arith.constant dense<0.0> : vector<16x16xf32>
    %thread = gpu.thread_id x
    %row = arith.muli %thread, %c16 : index
    %x = vector.load %a[%row, %c0] : memref<?x16xf16>, vector<16x16xf16>
    %sum = vector.contract {indexing_maps = #maps, iterator_types = ["parallel", "parallel", "reduction"]} %x, %x, %zeros
        : vector<16x16xf16>, vector<16x16xf16> into vector<16x16xf32>
    vector.store %sum, %c[%row, %c0] : memref<?x16xf32>, vector<16x16xf32>
    gpu.return
  }
}
