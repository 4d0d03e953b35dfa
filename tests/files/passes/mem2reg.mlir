// RUN: gangplank opt %s --mem2reg | FileCheck %s

// CHECK-NOT: memref.alloca
// CHECK: %[[TOTAL:.*]] = scf.for {{.*}} iter_args(%[[SUM:.*]] = %arg1)
// CHECK-NEXT: %[[NEXT:.*]] = arith.addf %[[SUM]], %arg0
// CHECK-NEXT: scf.yield %[[NEXT]]
// CHECK: return %[[TOTAL]]
func.func @f(%x: f32, %zero: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %slot = memref.alloca() : memref<f32>
  memref.store %zero, %slot[] : memref<f32>
  scf.for %i = %c0 to %n step %c1 {
    %sum = memref.load %slot[] : memref<f32>
    %next = arith.addf %sum, %x : f32
    memref.store %next, %slot[] : memref<f32>
  }
  %total = memref.load %slot[] : memref<f32>
  return %total : f32
}
