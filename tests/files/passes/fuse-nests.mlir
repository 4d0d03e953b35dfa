// RUN: gangplank opt %s --form-compute-regions --outline-offloads --simplify-offloads \
// RUN:   --fuse-nests --canonicalize | FileCheck %s

// CHECK:      scf.parallel (%[[I:.*]]) = (
// CHECK-NEXT:   memref.store {{.*}}[%[[I]]]
// CHECK-NEXT:   memref.load {{.*}}[%[[I]]]
// CHECK-NOT:  scf.parallel
func.func @fill_and_double(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    memref.store %x, %a[%i] : memref<?xf32>
  }
  scf.parallel (%j) = (%c0) to (%n) step (%c1) {
    %once = memref.load %a[%j] : memref<?xf32>
    %twice = arith.addf %once, %once : f32
    memref.store %twice, %a[%j] : memref<?xf32>
  }
  return
}
