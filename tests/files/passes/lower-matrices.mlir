// RUN: gangplank opt %s --lower-matrices | FileCheck %s --check-prefix=EMULATED
// RUN: gangplank opt %s --lower-matrices --target desktop+matrices | FileCheck %s
// RUN: gangplank compile %s --target desktop+matrices --emit mlir -o - | mlir-opt-22 | FileCheck %s --check-prefix=SPIRV

// EMULATED-NOT: mma
// EMULATED-COUNT-256: math.fma
// EMULATED-NOT: mma

// The product is twice as wide as the units.
// CHECK-LABEL: gpu.func @k_matrices
// CHECK-COUNT-2: gpu.subgroup_mma_compute {{.*}} -> !gpu.mma_matrix<16x16xf32, "COp">
// CHECK-LABEL: gpu.func @k(
// CHECK-NOT: mma

// SPIRV: spirv.module @__spv__k_matrices Logical Vulkan requires #spirv.vce<v1.6, {{.*}}SPV_KHR_cooperative_matrix
// SPIRV-SAME: and(offset(0), 7)
// SPIRV: spirv.KHR.CooperativeMatrixLoad {{.*}} <RowMajor> {{.*}} -> !spirv.coopmatrix<16x16xf16, Subgroup, MatrixA>
// SPIRV: spirv.KHR.CooperativeMatrixLoad {{.*}} <ColumnMajor> {{.*}} -> !spirv.coopmatrix<16x16xf16, Subgroup, MatrixB>
// SPIRV-COUNT-2: spirv.KHR.CooperativeMatrixMulAdd
// SPIRV-COUNT-2: spirv.KHR.CooperativeMatrixStore
gpu.module @m {
  gpu.func @k(%x: memref<32x16xf16>, %y: memref<16x32xf32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f32
    %a = gpu.subgroup_mma_load_matrix %x[%c0, %c0] {leadDimension = 16 : index} : memref<32x16xf16> -> !gpu.mma_matrix<16x16xf16, "AOp">
    %b = gpu.subgroup_mma_load_matrix %x[%c0, %c0] {leadDimension = 16 : index, transpose} : memref<32x16xf16> -> !gpu.mma_matrix<16x32xf16, "BOp">
    %c = gpu.subgroup_mma_constant_matrix %zero : !gpu.mma_matrix<16x32xf32, "COp">
    %d = gpu.subgroup_mma_compute %a, %b, %c : !gpu.mma_matrix<16x16xf16, "AOp">, !gpu.mma_matrix<16x32xf16, "BOp"> -> !gpu.mma_matrix<16x32xf32, "COp">
    gpu.subgroup_mma_store_matrix %d, %y[%c0, %c0] {leadDimension = 32 : index} : !gpu.mma_matrix<16x32xf32, "COp">, memref<16x32xf32>
    gpu.return
  }
}
