// RUN: gangplank opt %s --form-compute-regions --collapse-parallel-loops | FileCheck %s

// CHECK:      scf.parallel (%[[I:.*]], %[[J:.*]]) = (
// CHECK-NEXT:   memref.store {{.*}}[%[[I]], %[[J]]]
// CHECK-NOT:  scf.parallel
func.func @fill(%a: memref<?x?xf32>, %x: f32, %m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%m) step (%c1) {
    scf.parallel (%j) = (%c0) to (%n) step (%c1) {
      memref.store %x, %a[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
