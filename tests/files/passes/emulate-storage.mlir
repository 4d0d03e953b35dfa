// RUN: gangplank opt %s --target webgpu --emulate-storage | FileCheck %s

// CHECK: %[[WORDS:[a-z0-9_]+]] = gangplank.binding 0 : memref<?xi32>
// CHECK: %[[PLACE:[a-z0-9_]+]] = arith.andi{{.*}}: i32
// CHECK: %[[NUMBER:[a-z0-9_]+]] = arith.shrui %[[I:[a-z0-9_]+]],{{.*}}: index
// CHECK: %[[SHIFT:[a-z0-9_]+]] = arith.shli %[[PLACE]],{{.*}}: i32
// CHECK: %[[WORD:[a-z0-9_]+]] = memref.load %[[WORDS]][%[[NUMBER]]] : memref<?xi32>
// CHECK: %[[BITS:[a-z0-9_]+]] = arith.shrui %[[WORD]], %[[SHIFT]] : i32
// CHECK: %[[BYTE:[a-z0-9_]+]] = arith.trunci %[[BITS]] : i32 to i8
// CHECK: memref.atomic_rmw andi {{.*}}%[[WORDS]]
// CHECK-NEXT: memref.atomic_rmw ori {{.*}}%[[WORDS]]
// CHECK-NOT: memref.store
gpu.module @m {
  gpu.func @kernel(%unused: memref<?xi8>) kernel {
    %i = gpu.thread_id x
    %bytes = gangplank.binding 0 : memref<?xi8>
    %byte = memref.load %bytes[%i] : memref<?xi8>
    memref.store %byte, %bytes[%i] : memref<?xi8>
    gpu.return
  }
}
