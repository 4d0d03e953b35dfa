// RUN: gangplank opt %s --expand-bounds-checks --mem2reg --canonicalize | FileCheck %s

// CHECK: %[[OK:.*]] = arith.cmpi ult, %arg2, %arg3
// CHECK: %[[CULPRIT:.*]] = arith.select %[[OK]], %c0_i32
// CHECK-NEXT: %[[FAILED:.*]] = arith.select %[[OK]], %c0_i32, %c1_i32
// CHECK-NEXT: %[[VALID:.*]] = arith.select %[[OK]], %arg2, %c0
// CHECK-NEXT: memref.store %{{.*}}[%[[VALID]]]
// CHECK-NEXT: gangplank.report_subscript %[[FAILED]], %[[CULPRIT]]
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @put(%y: memref<?xf32>, %v: f32, %i: index, %n: index) kernel {
      %c0 = arith.constant 0 : index
      %j = gangplank.in_bounds %i in %c0 to %n origin %c0 {subject = "y"}
      memref.store %v, %y[%j] : memref<?xf32>
      gpu.return
    }
  }
}
