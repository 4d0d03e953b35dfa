// RUN: gangplank opt %s --lower-affine | FileCheck %s

// CHECK: scf.for %[[I:.*]] = %c0 to %arg2 step %c1
// CHECK: %[[TWICE:.*]] = arith.muli %[[I]], %c2
// CHECK: %[[ODD:.*]] = arith.addi %[[TWICE]], %c1
// CHECK-NEXT: memref.store %arg1, %arg0[%[[ODD]]]
func.func @f(%x: memref<?xf32>, %v: f32, %n: index) {
  affine.for %i = 0 to %n {
    affine.store %v, %x[%i * 2 + 1] : memref<?xf32>
  }
  return
}
