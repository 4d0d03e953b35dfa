// RUN: gangplank opt %s --simplify-offloads | FileCheck %s

// CHECK-LABEL: @fill_offload
// CHECK: arith.mulf
// CHECK-NEXT: scf.parallel
// CHECK-NEXT: memref.store
// CHECK-LABEL: @host
// CHECK-NEXT: affine.store
func.func private @fill_offload(%x: memref<8xf32>, %a: f32) attributes {gangplank.offload = "fill"} {
  affine.parallel (%i) = (0) to (8) {
    %square = arith.mulf %a, %a : f32
    affine.store %square, %x[%i] : memref<8xf32>
  }
  return
}

func.func @host(%x: memref<8xf32>, %a: f32) {
  affine.store %a, %x[0] : memref<8xf32>
  return
}
