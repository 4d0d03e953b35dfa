// RUN: gangplank opt %s --convert-acc-to-compute-regions --canonicalize | FileCheck %s

// CHECK-LABEL: @fill(
// CHECK:      %[[CLAUSE:.*]] = gangplank.data_clause <to|from> %arg0
// CHECK-NEXT: gangplank.data_enter %[[CLAUSE]]
// CHECK-NEXT: gangplank.device_view %[[CLAUSE]]
// CHECK-NEXT: acc.compute_region
// CHECK:        scf.parallel
// CHECK-NEXT:     memref.store
// CHECK:        par_dims[block_x, thread_x]
// CHECK:      gangplank.data_exit
func.func @fill(%x: memref<?xf32>, %v: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.parallel {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      memref.store %v, %x[%i] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// An `auto` loop that is parallel only if its arrays are apart gets two versions.
// CHECK-LABEL: @copy(
// CHECK:      %[[OVERLAP:.*]] = gangplank.overlap
// CHECK-NEXT: scf.if %[[OVERLAP]]
// CHECK-NOT:    scf.parallel
// CHECK:        scf.for
// CHECK:      } else {
// CHECK:        scf.parallel
func.func @copy(%x: memref<?xf32>, %y: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  acc.kernels {
    acc.loop control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {
      %a = memref.load %x[%i] : memref<?xf32>
      memref.store %a, %y[%i] : memref<?xf32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}
