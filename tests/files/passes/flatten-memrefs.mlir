// RUN: gangplank opt %s --flatten-memrefs --dce | FileCheck %s

// CHECK-LABEL: gpu.func @put
// CHECK: %[[OFFSET:.*]] = gangplank.parameter #gangplank.expr<"offset(0)">
// CHECK: %[[V:.*]] = gangplank.parameter #gangplank.expr<"argument(1)">
// CHECK: %[[FLAT:.*]] = gangplank.binding 0 : memref<?xf32>
// CHECK: %[[SKIPPED:.*]] = arith.muli %thread_id_y, %c8
// CHECK-NEXT: %[[ROW:.*]] = arith.addi %[[OFFSET]], %[[SKIPPED]]
// CHECK-NEXT: %[[ADDRESS:.*]] = arith.addi %[[ROW]], %thread_id_x
// CHECK-NEXT: memref.store %[[V]], %[[FLAT]][%[[ADDRESS]]]

// The load of a size becomes one load for each memref that it may come from.
// CHECK-LABEL: gpu.func @chosen_shape
// CHECK: %[[LOADED:.*]] = scf.if
// CHECK-COUNT-2: memref.load
// CHECK: %[[SIZE:.*]] = arith.addi %[[LOADED]], %c0
// CHECK: memref.store %[[SIZE]]
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @put(%a: memref<?x8xf32>, %v: f32) kernel {
      %i = gpu.thread_id y
      %j = gpu.thread_id x
      memref.store %v, %a[%i, %j] : memref<?x8xf32>
      gpu.return
    }

    gpu.func @chosen_shape(%a: memref<?xf32>, %one: memref<1xindex>, %other: memref<1xindex>,
                           %c: i1, %out: memref<index>) kernel {
      %c0 = arith.constant 0 : index
      %shape = arith.select %c, %one, %other : memref<1xindex>
      %b = memref.reshape %a(%shape) : (memref<?xf32>, memref<1xindex>) -> memref<?xf32>
      %size = memref.dim %b, %c0 : memref<?xf32>
      memref.store %size, %out[] : memref<index>
      gpu.return
    }
  }
}
