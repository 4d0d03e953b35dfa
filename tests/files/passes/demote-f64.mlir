// RUN: gangplank opt %s --demote-f64 | FileCheck %s

// CHECK: %[[WIDE:[a-z0-9_]+]] = memref.load %[[DATA:[a-z0-9_]+]][%[[I:[a-z0-9_]+]]] : memref<?xf64>
// CHECK: %[[X:[a-z0-9_]+]] = arith.truncf %[[WIDE]] : f64 to f32
// CHECK: %[[SQUARE:[a-z0-9_]+]] = arith.mulf %[[X]], %[[X]] : f32
// CHECK: %[[STORED:[a-z0-9_]+]] = arith.extf %[[SQUARE]] : f32 to f64
// CHECK: memref.store %[[STORED]], %[[DATA]][%[[I]]] : memref<?xf64>
gpu.module @m {
  gpu.func @kernel(%unused: memref<?xf64>) kernel {
    %i = gpu.thread_id x
    %data = gangplank.binding 0 : memref<?xf64>
    %x = memref.load %data[%i] : memref<?xf64>
    %square = arith.mulf %x, %x : f64
    memref.store %square, %data[%i] : memref<?xf64>
    gpu.return
  }
}
