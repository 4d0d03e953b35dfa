// RUN: gangplank opt %s --form-compute-regions --outline-offloads --simplify-offloads --assign-par-dims --distribute \
// RUN:   --gpu-kernel-outlining --canonicalize | FileCheck %s

// Neighbouring threads touch neighbouring addresses, whichever way the loop is written.
// CHECK-LABEL: gpu.func @columns_first_kernel
// CHECK-DAG: %[[X:.*]] = gpu.global_id {{ *}}x
// CHECK-DAG: %[[Y:.*]] = gpu.global_id {{ *}}y
// CHECK: memref.store %{{.*}}[%[[Y]], %[[X]]]
func.func @columns_first(%m: memref<512x512xf32>, %x: f32) {
  scf.forall (%column, %row) in (512, 512) {
    memref.store %x, %m[%row, %column] : memref<512x512xf32>
  }
  return
}

// CHECK-LABEL: gpu.func @column_major_kernel
// CHECK-DAG: %[[X:.*]] = gpu.global_id {{ *}}x
// CHECK-DAG: %[[Y:.*]] = gpu.global_id {{ *}}y
// CHECK: memref.store %{{.*}}[%[[X]], %[[Y]]]
func.func @column_major(%m: memref<512x512xf32, strided<[1, 512]>>, %x: f32) {
  scf.forall (%row, %column) in (512, 512) {
    memref.store %x, %m[%row, %column] : memref<512x512xf32, strided<[1, 512]>>
  }
  return
}
