// RUN: gangplank opt %s --expand-bounds-checks --mem2reg --canonicalize | FileCheck %s

// CHECK: %[[OK:.*]] = arith.cmpi ult, %arg2, %arg3
// CHECK-NEXT: %[[VALID:.*]] = arith.select %[[OK]], %arg2, %c0
// CHECK: %[[CULPRIT:.*]] = arith.select %[[OK]], %c0_i32
// CHECK-NEXT: %[[FAILED:.*]] = arith.select %[[OK]], %c0_i32, %c1_i32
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

    // A group is compared once.
    // CHECK-LABEL: gpu.func @put_two
    // CHECK: %[[FARTHEST:.*]] = arith.maxui %arg3, %arg2
    // CHECK-NEXT: arith.cmpi ult, %[[FARTHEST]]
    // CHECK-NOT: arith.cmpi
    // CHECK: arith.minui %arg2
    // CHECK-NEXT: arith.minui %arg3
    // CHECK-NOT: arith.cmpi
    // CHECK: gangplank.report_subscript
    gpu.func @put_two(%y: memref<?xf32>, %v: f32, %a: i32, %b: i32, %n: index) kernel {
      %c0 = arith.constant 0 : index
      %i = arith.index_cast %a : i32 to index
      %one = gangplank.in_bounds %i in %c0 to %n origin %c0 {subject = "y"}
      %k = arith.index_cast %b : i32 to index
      %other = gangplank.in_bounds %k in %c0 to %n origin %c0 {subject = "y"}
      memref.store %v, %y[%one] : memref<?xf32>
      memref.store %v, %y[%other] : memref<?xf32>
      gpu.return
    }
  }
}
