// RUN: gangplank opt %s --form-compute-regions --assign-par-dims | FileCheck %s

// CHECK:      memref.store
// CHECK-NEXT: scf.reduce
// CHECK-NEXT: par_dims[thread_x]
// CHECK-NEXT: scf.reduce
// CHECK-NEXT: par_dims[block_x]
func.func @scale_rows(%a: memref<?x?xf32>, %s: memref<?xf32>, %m: index, %n: index) {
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
