// RUN: gangplank opt %s --lift-cf-to-scf | FileCheck %s

// CHECK: %[[Y:.*]] = scf.if %arg1 -> (f32) {
// CHECK-NEXT: %[[MINUS:.*]] = arith.negf %arg0
// CHECK-NEXT: scf.yield %[[MINUS]]
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.yield %arg0
// CHECK-NEXT: }
// CHECK-NEXT: memref.store %[[Y]]
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @abs(%x: f32, %is_negative: i1, %out: memref<f32>) kernel {
      cf.cond_br %is_negative, ^negate, ^join(%x : f32)
    ^negate:
      %minus = arith.negf %x : f32
      cf.br ^join(%minus : f32)
    ^join(%y: f32):
      memref.store %y, %out[] : memref<f32>
      gpu.return
    }
  }
}
