// RUN: gangplank opt %s --form-compute-regions --outline-offloads --simplify-offloads \
// RUN:   --assign-par-dims --privatize-histograms --canonicalize --cse | FileCheck %s

// CHECK:      gangplank.overlap
// CHECK:      %[[OWN:.*]] = memref.alloca() {gangplank.compiler_made} : memref<256xi32, #gpu.address_space<workgroup>>
// CHECK:      memref.store %c0_i32, %[[OWN]]
// CHECK:      memref.atomic_rmw addi %c1_i32, %[[OWN]]
// CHECK:      %[[COUNT:.*]] = memref.load %[[OWN]]
// CHECK-NEXT: arith.cmpi ne, %[[COUNT]], %c0_i32
// CHECK:      memref.atomic_rmw addi %[[COUNT]], {{.*}} memref<256xi32>)
func.func @count(%keys: memref<1048576xindex>, %table: memref<256xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1048576 : index
  %one = arith.constant 1 : i32
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %key = memref.load %keys[%i] : memref<1048576xindex>
    memref.atomic_rmw addi %one, %table[%key] : (i32, memref<256xi32>) -> i32
  }
  return
}
