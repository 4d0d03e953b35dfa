// RUN: gangplank opt %s --form-compute-regions --outline-offloads --simplify-offloads \
// RUN:   --assign-par-dims --tile-nests --canonicalize | FileCheck %s

// CHECK:      gangplank.is_aligned %arg0
// CHECK:      scf.if
// CHECK-NEXT:   scf.parallel {{.*}} step (%c4
// CHECK-NEXT:     vector.from_elements
// CHECK-NEXT:     vector.store {{.*}} {alignment = 16 : i64, gangplank.aligned_rows = 1 : i32}
// CHECK:      scf.if
// CHECK-NEXT:   scf.parallel {{.*}} step (%c1
// CHECK-NEXT:     memref.store
func.func @fill(%a: memref<1024xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1024 = arith.constant 1024 : index
  scf.parallel (%i) = (%c0) to (%c1024) step (%c1) {
    memref.store %x, %a[%i] : memref<1024xf32>
  }
  return
}
