// RUN: gangplank opt %s --form-compute-regions --outline-offloads --simplify-offloads \
// RUN:   --discard-overwritten --canonicalize | FileCheck %s

// CHECK:      %[[SIZE:.*]] = memref.dim %arg0
// CHECK-NEXT: %[[COVERS:.*]] = arith.cmpi eq, %arg2, %[[SIZE]]
// CHECK-NEXT: gangplank.discard %arg0 if %[[COVERS]]
// CHECK-NEXT: acc.compute_region
func.func @fill(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    memref.store %x, %a[%i] : memref<?xf32>
  }
  return
}
