// RUN: gangplank opt %s --unroll-vectors | mlir-opt | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: func.func @pieces
  // CHECK-COUNT-2: vector.load {{.*}} {alignment = 16 : i64} : memref<?xf32>, vector<4xf32>
  // CHECK-COUNT-8: arith.addf {{.*}} : f32
  // CHECK-COUNT-3: memref.store
  // CHECK-NOT: vector
  func.func @pieces(%data: memref<?xf32>, %i: index) {
    %v = vector.load %data[%i] {alignment = 32} : memref<?xf32>, vector<8xf32>
    %sum = arith.addf %v, %v : vector<8xf32>
    %some = vector.shuffle %sum, %v [7, 8, 0] : vector<8xf32>, vector<8xf32>
    vector.store %some, %data[%i] : memref<?xf32>, vector<3xf32>
    return
  }
}
