// RUN: gangplank opt %s --check-bounds --check-kernel-bounds | FileCheck %s

// CHECK-LABEL: gpu.func @fill_in_bounds
// CHECK-SAME: gangplank.guard = #gangplank.expr<"within(sub(size(0, 0), block(0)), 0,
// CHECK-NOT: gangplank.in_bounds
// CHECK-LABEL: gpu.func @fill(
// CHECK-SAME: gangplank.fallback
// CHECK: %[[VALID:.*]] = gangplank.in_bounds %thread_id_x
// CHECK-NEXT: memref.store %{{.*}}[%[[VALID]]]
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @fill(%y: memref<?xf32>, %v: f32) kernel {
      %i = gpu.thread_id x
      memref.store %v, %y[%i] : memref<?xf32>
      gpu.return
    }
  }
}
