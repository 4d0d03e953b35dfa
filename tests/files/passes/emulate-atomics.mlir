// RUN: gangplank opt %s --target webgpu --emulate-atomics | FileCheck %s
// RUN: gangplank opt %s --target metal --emulate-atomics | FileCheck %s --check-prefix=KEPT

// CHECK: %[[SUMS:[a-z0-9_]+]] = gangplank.binding 0 : memref<?xi32>
// CHECK: %[[GUESS:[a-z0-9_]+]] = memref.load %[[SUMS]][%[[I:[a-z0-9_]+]]]
// CHECK: scf.while (%[[EXPECTED:[a-z0-9_]+]] = %[[GUESS]]){{.*}}{
// CHECK:   %[[OLD:[a-z0-9_]+]] = arith.bitcast %[[EXPECTED]] : i32 to f32
// CHECK:   %[[NEW:[a-z0-9_]+]] = arith.addf %[[OLD]], %[[TERM:[a-z0-9_]+]] : f32
// CHECK:   %[[DESIRED:[a-z0-9_]+]] = arith.bitcast %[[NEW]] : f32 to i32
// CHECK:   %[[FOUND:[a-z0-9_]+]] = gangplank.compare_exchange %[[EXPECTED]], %[[DESIRED]], %[[SUMS]][%[[I]]]
// CHECK:   %[[AGAIN:[a-z0-9_]+]] = arith.cmpi ne, %[[FOUND]], %[[EXPECTED]]
// CHECK:   scf.condition(%[[AGAIN]]) %[[FOUND]] : i32
// CHECK-NOT: memref.atomic_rmw

// Metal has this atomic.
// KEPT: memref.atomic_rmw addf
gpu.module @m {
  gpu.func @kernel(%unused: memref<?xf32>) kernel {
    %i = gpu.thread_id x
    %term = arith.constant 1.0 : f32
    %sums = gangplank.binding 0 : memref<?xf32>
    %old = memref.atomic_rmw addf %term, %sums[%i] : (f32, memref<?xf32>) -> f32
    gpu.return
  }
}
