// RUN: gangplank opt %s --form-compute-regions --outline-offloads --simplify-offloads \
// RUN:   --assign-par-dims --tile-nests --canonicalize | FileCheck %s

// The nest has a version for an aligned array, and one for any other. That leaves no launch for
// the original loop.
// CHECK-COUNT-2: scf.parallel
// CHECK-NOT:     scf.parallel
func.func @scale_channels(%a: memref<4x32x16x16xf32>, %scales: memref<32xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %copy = memref.alloc() : memref<32xf32>
  memref.copy %scales, %copy : memref<32xf32> to memref<32xf32>
  scf.parallel (%n, %c, %i, %j) = (%c0, %c0, %c0, %c0) to (%c4, %c32, %c16, %c16) step (%c1, %c1, %c1, %c1) {
    %x = memref.load %a[%n, %c, %i, %j] : memref<4x32x16x16xf32>
    %scale = memref.load %copy[%c] : memref<32xf32>
    %y = arith.mulf %x, %scale : f32
    memref.store %y, %a[%n, %c, %i, %j] : memref<4x32x16x16xf32>
  }
  return
}
