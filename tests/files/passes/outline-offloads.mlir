// RUN: gangplank opt %s --outline-offloads | FileCheck %s

// CHECK-LABEL: func.func private @fill_offload
// CHECK-SAME: gangplank.offload = "fill"
// CHECK: gpu.launch
// CHECK-LABEL: func.func @fill(
// CHECK-NOT: gpu.launch
// CHECK: call @fill_offload(%arg0, %arg1)
func.func @fill(%x: memref<8xf32>, %v: f32) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %j, %k) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    memref.store %v, %x[%i] : memref<8xf32>
    gpu.terminator
  }
  return
}
