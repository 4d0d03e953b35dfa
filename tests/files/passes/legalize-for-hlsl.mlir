// RUN: gangplank opt %s --target webgpu --legalize-for-hlsl | FileCheck %s
// RUN: gangplank opt %s --target desktop --legalize-for-hlsl | FileCheck %s --check-prefix=KEPT

// CHECK: %[[PLANE:[a-z0-9_]+]] = arith.ori %[[ID_X:[a-z0-9_]+]], %[[ID_Y:[a-z0-9_]+]] : index
// CHECK: %[[THREAD:[a-z0-9_]+]] = arith.ori %[[PLANE]], %[[ID_Z:[a-z0-9_]+]] : index
// CHECK: %[[ZERO:[a-z0-9_]+]] = gangplank.parameter #gangplank.expr<"0"> : index
// CHECK: %[[FIRST:[a-z0-9_]+]] = arith.andi %[[THREAD]], %[[ZERO]] : index
// CHECK: memref.store %[[SUM:[a-z0-9_]+]], %[[OUT:[a-z0-9_]+]][%[[FIRST]]] : memref<?xf32>

// A Vulkan driver gets the store as it is.
// KEPT: memref.store %{{.*}}[%c0]
gpu.module @m {
  gpu.func @kernel(%unused: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %sum = arith.constant 1.0 : f32
    %out = gangplank.binding 0 : memref<?xf32>
    memref.store %sum, %out[%c0] : memref<?xf32>
    gpu.return
  }
}
