// RUN: gangplank opt %s --form-compute-regions --outline-offloads --simplify-offloads \
// RUN:   --assign-par-dims --distribute --batch-loads --canonicalize | FileCheck %s

// CHECK:         scf.for {{.*}} step %c4
// CHECK-COUNT-4:   memref.load
// CHECK-COUNT-4:   arith.addf
// CHECK-NOT:     scf.for
func.func @column_sums(%a: memref<1000x64xf32>, %sums: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %c1000 = arith.constant 1000 : index
  %zero = arith.constant 0.0 : f32
  scf.parallel (%j) = (%c0) to (%c64) step (%c1) {
    %sum = scf.for %i = %c0 to %c1000 step %c1 iter_args(%so_far = %zero) -> (f32) {
      %x = memref.load %a[%i, %j] : memref<1000x64xf32>
      %next = arith.addf %so_far, %x : f32
      scf.yield %next : f32
    }
    memref.store %sum, %sums[%j] : memref<64xf32>
  }
  return
}
