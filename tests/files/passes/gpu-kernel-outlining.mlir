// RUN: gangplank opt %s --gpu-kernel-outlining | FileCheck %s

// CHECK: gpu.module @fill_kernel
// CHECK-NEXT: gpu.func @fill_kernel({{.*}}) kernel {{.*}}known_block_size = array<i32: 8, 1, 1>
// CHECK-NEXT: %[[I:.*]] = gpu.thread_id x
// CHECK-NEXT: memref.store %arg1, %arg0[%[[I]]]
// CHECK-NEXT: gpu.return
// CHECK: gpu.launch_func @fill_kernel::@fill_kernel
// CHECK-SAME: threads in (%c8, %c1, %c1) args(%arg0 : memref<8xf32>, %arg1 : f32)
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
