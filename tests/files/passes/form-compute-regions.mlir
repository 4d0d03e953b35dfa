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

// The size of a buffer that is gone by then is passed as a number.
// CHECK-LABEL: func.func @after_free
// CHECK: %[[N:.*]] = memref.dim
// CHECK: acc.compute_region ins({{.*}} = %[[N]]) : (memref<?xf32>, f32, index)
func.func @after_free(%old: memref<?xf32>, %x: memref<?xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %old, %c0 : memref<?xf32>
  memref.dealloc %old : memref<?xf32>
  scf.forall (%i) in (%n) {
    memref.store %v, %x[%i] : memref<?xf32>
  }
  return
}
