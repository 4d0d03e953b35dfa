// RUN: gangplank opt %s --target webgpu --emulate-atomics | FileCheck %s --check-prefixes=CHECK,FLOOR
// RUN: gangplank opt %s --target metal --emulate-atomics | FileCheck %s --check-prefixes=CHECK,METAL
// RUN: gangplank opt %s --target desktop --emulate-atomics | FileCheck %s --check-prefixes=CHECK,DESKTOP

gpu.module @m {
  // CHECK-LABEL: gpu.func @single
  // FLOOR: scf.while
  // FLOOR: gangplank.compare_exchange {{.*}} : memref<?xi32>
  // METAL: memref.atomic_rmw addf
  gpu.func @single(%unused: memref<?xf32>) kernel {
    %i = gpu.thread_id x
    %v = arith.constant 1.0 : f32
    %sums = gangplank.binding 0 : memref<?xf32>
    %old = memref.atomic_rmw addf %v, %sums[%i] : (f32, memref<?xf32>) -> f32
    gpu.return
  }

  // A sum whose old value nobody reads needs no lock.
  // CHECK-LABEL: gpu.func @count
  // FLOOR-NOT: gangplank.locks
  // FLOOR-COUNT-2: memref.atomic_rmw addi {{.*}} -> i32
  // DESKTOP: memref.atomic_rmw addi {{.*}} -> i64
  gpu.func @count(%unused: memref<?xi64>) kernel {
    %i = gpu.thread_id x
    %v = arith.constant 1 : i64
    %sums = gangplank.binding 0 : memref<?xi64>
    %old = memref.atomic_rmw addi %v, %sums[%i] : (i64, memref<?xi64>) -> i64
    gpu.return
  }

  // CHECK-LABEL: gpu.func @double
  // FLOOR: gangplank.locks
  // FLOOR: cf.assert %{{.*}}, "gave up waiting for the lock
  // DESKTOP: gangplank.compare_exchange {{.*}} : memref<?xi64>
  gpu.func @double(%unused: memref<?xf64>) kernel {
    %i = gpu.thread_id x
    %v = arith.constant 1.0 : f64
    %sums = gangplank.binding 0 : memref<?xf64>
    %old = memref.atomic_rmw addf %v, %sums[%i] : (f64, memref<?xf64>) -> f64
    gpu.return
  }
}
