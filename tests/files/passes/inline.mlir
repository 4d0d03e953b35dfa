// RUN: gangplank opt %s --inline | FileCheck %s

// CHECK-NOT: @square
// CHECK: gpu.func @kernel
// CHECK-NEXT: %[[Y:.*]] = arith.mulf %arg0, %arg0
// CHECK-NEXT: memref.store %[[Y]]
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func @square(%a: f32) -> f32 {
      %product = arith.mulf %a, %a : f32
      return %product : f32
    }
    gpu.func @kernel(%x: f32, %out: memref<f32>) kernel {
      %y = func.call @square(%x) : (f32) -> f32
      memref.store %y, %out[] : memref<f32>
      gpu.return
    }
  }
}
