// RUN: gangplank opt %s --form-compute-regions --slide-windows --canonicalize | FileCheck %s

// CHECK:      scf.for {{.*}} step %c16777216
// CHECK:        %[[CHUNK:.*]] = memref.subview %arg0
// CHECK-NEXT:   acc.compute_region {{.*}} = %[[CHUNK]])
// CHECK:          scf.parallel (%[[I:.*]]) = (
// CHECK-NEXT:       %[[ROW:.*]] = arith.subi %[[I]]
// CHECK-NEXT:       memref.store {{.*}}[%[[ROW]]] : memref<?xf32, strided<[1], offset: ?>>
func.func @fill(%a: memref<67108864xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 67108864 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    memref.store %x, %a[%i] : memref<67108864xf32>
  }
  return
}
