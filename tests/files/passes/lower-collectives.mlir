// RUN: gangplank opt %s --lower-collectives --canonicalize --target webgpu | FileCheck %s

// CHECK:      %[[SHARED:.*]] = memref.alloca() {{.*}} memref<2xi32, #gpu.address_space<workgroup>>
// CHECK:      memref.store {{.*}}, %[[SHARED]]
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: %[[FIRST:.*]] = memref.load %[[SHARED]][%c0]
// CHECK-NEXT: %[[SECOND:.*]] = memref.load %[[SHARED]][%c1]
// CHECK-NEXT: arith.addi %[[FIRST]], %[[SECOND]]
gpu.module @kernels {
  gpu.func @sum(%a: memref<2xi32>) kernel attributes {known_block_size = array<i32: 2, 1, 1>} {
    %thread = gpu.thread_id x
    %mine = memref.load %a[%thread] : memref<2xi32>
    %sum = gpu.all_reduce add %mine uniform {} : (i32) -> (i32)
    memref.store %sum, %a[%thread] : memref<2xi32>
    gpu.return
  }
}
