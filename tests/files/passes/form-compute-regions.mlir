// RUN: gangplank opt %s --form-compute-regions | FileCheck %s

// CHECK: acc.compute_region ins(%[[X:.*]] = %arg0, %[[V:.*]] = %arg1)
// CHECK-NEXT: scf.forall
// CHECK-NEXT: memref.store %[[V]], %[[X]]
func.func @fill(%x: memref<8xf32>, %v: f32) {
  scf.forall (%i) in (8) {
    memref.store %v, %x[%i] : memref<8xf32>
  }
  return
}
