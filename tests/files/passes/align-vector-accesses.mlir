// RUN: gangplank opt %s --align-vector-accesses | FileCheck %s

// CHECK-LABEL: gpu.func @copy
// CHECK: vector.load
// CHECK-COUNT-4: memref.store
// CHECK-NOT: vector.store

// Only the launch can tell whether an offset is aligned.
// CHECK-LABEL: gpu.func @shifted_aligned
// CHECK-SAME: gangplank.guard = #gangplank.expr<"eq(and(offset(0), 3), 0)">
// CHECK: vector.load
// CHECK-LABEL: gpu.func @shifted(
// CHECK-COUNT-4: memref.load
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @copy(%a: memref<?xf32>, %b: memref<?xf32>) kernel {
      %x = gangplank.binding 0 : memref<?xf32>
      %y = gangplank.binding 1 : memref<?xf32>
      %c4 = arith.constant 4 : index
      %t = gpu.thread_id x
      %i = arith.muli %t, %c4 : index
      %v = vector.load %x[%i] : memref<?xf32>, vector<4xf32>
      vector.store %v, %y[%t] : memref<?xf32>, vector<4xf32>
      gpu.return
    }
    gpu.func @shifted(%a: memref<?xf32>) kernel {
      %x = gangplank.binding 0 : memref<?xf32>
      %offset = gangplank.parameter #gangplank.expr<"offset(0)"> : index
      %v = vector.load %x[%offset] : memref<?xf32>, vector<4xf32>
      gpu.return
    }
  }
}
