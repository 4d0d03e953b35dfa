// RUN: gangplank opt %s --form-compute-regions --outline-offloads --simplify-offloads \
// RUN:   --promote-accumulators --canonicalize | FileCheck %s

// CHECK:      %[[FIRST:.*]] = memref.load
// CHECK-NEXT: %[[LAST:.*]] = scf.for {{.*}} = %[[FIRST]])
// CHECK-NEXT:   arith.mulf
// CHECK-NEXT:   scf.yield
// CHECK:      memref.store %[[LAST]]
func.func @square_often(%y: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    scf.for %k = %c0 to %c20 step %c1 {
      %old = memref.load %y[%i] : memref<?xf32>
      %new = arith.mulf %old, %old : f32
      memref.store %new, %y[%i] : memref<?xf32>
    }
  }
  return
}
