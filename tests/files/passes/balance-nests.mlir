// RUN: gangplank opt %s --form-compute-regions --outline-offloads --simplify-offloads \
// RUN:   --balance-nests --canonicalize | FileCheck %s

// CHECK:      arith.cmpi sle, {{.*}}, %c32
// CHECK:      scf.if
// CHECK-NEXT:   scf.parallel
// CHECK-NEXT:     memref.load
// CHECK-NEXT:     scf.for
// CHECK:      scf.if
// CHECK-NEXT:   scf.parallel
// CHECK-NEXT:     memref.load
// CHECK-NEXT:     scf.parallel
// CHECK:        {gangplank.threads = array<i32: 128, 1>}
func.func @fill_rows(%a: memref<?x?xf32>, %s: memref<?xf32>, %m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%m) step (%c1) {
    %x = memref.load %s[%i] : memref<?xf32>
    scf.parallel (%j) = (%c0) to (%n) step (%c1) {
      memref.store %x, %a[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
