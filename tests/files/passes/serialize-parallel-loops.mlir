// RUN: gangplank opt %s --serialize-parallel-loops | FileCheck %s

// CHECK:      scf.for {{.*}} iter_args(%[[SO_FAR:.*]] = %arg2)
// CHECK-NEXT:   %[[X:.*]] = memref.load
// CHECK-NEXT:   %[[BOTH:.*]] = arith.addf %[[SO_FAR]], %[[X]]
// CHECK-NEXT:   scf.yield %[[BOTH]]
gpu.module @kernels {
  func.func @sum(%a: memref<?xf32>, %n: index, %zero: f32) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
      %x = memref.load %a[%i] : memref<?xf32>
      scf.reduce(%x : f32) {
      ^bb0(%lhs: f32, %rhs: f32):
        %both = arith.addf %lhs, %rhs : f32
        scf.reduce.return %both : f32
      }
    }
    return %sum : f32
  }
}
