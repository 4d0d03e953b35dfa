// RUN: gangplank opt %s --loop-invariant-code-motion | FileCheck %s

// CHECK:      arith.mulf
// CHECK-NEXT: scf.for
// CHECK-NEXT:   memref.store
func.func @fill(%x: memref<?xf32>, %a: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %square = arith.mulf %a, %a : f32
    memref.store %square, %x[%i] : memref<?xf32>
  }
  return
}
