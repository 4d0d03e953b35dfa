// RUN: gangplank opt %s --roll-large-vectors | FileCheck %s

// CHECK-LABEL: gpu.func @rolled
// CHECK-NOT: vector<
// CHECK: arith.mulf {{.*}} : f32
// CHECK-NOT: vector<
// CHECK-LABEL: gpu.func @in_registers
// CHECK: arith.mulf {{.*}} : vector<8x16xf32>
gpu.module @m {
  gpu.func @rolled(%x: memref<16x16xf32>) kernel {
    %c0 = arith.constant 0 : index
    %tile = vector.load %x[%c0, %c0] : memref<16x16xf32>, vector<16x16xf32>
    %square = arith.mulf %tile, %tile : vector<16x16xf32>
    vector.store %square, %x[%c0, %c0] : memref<16x16xf32>, vector<16x16xf32>
    gpu.return
  }
  gpu.func @in_registers(%x: memref<16x16xf32>) kernel {
    %c0 = arith.constant 0 : index
    %tile = vector.load %x[%c0, %c0] : memref<16x16xf32>, vector<8x16xf32>
    %square = arith.mulf %tile, %tile : vector<8x16xf32>
    vector.store %square, %x[%c0, %c0] : memref<16x16xf32>, vector<8x16xf32>
    gpu.return
  }
}
