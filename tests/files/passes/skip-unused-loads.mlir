// RUN: gangplank opt %s --form-compute-regions --outline-offloads --skip-unused-loads | FileCheck %s

// CHECK-LABEL: func.func private @shift_offload
// CHECK: %[[INNER:.*]] = arith.cmpi sgt
// CHECK-NEXT: %[[LEFT:.*]] = scf.if %[[INNER]] -> (f32) {
// CHECK-NEXT: memref.load
// CHECK: arith.select %[[INNER]], %[[LEFT]]
// CHECK-NEXT: memref.load
func.func @shift(%a: memref<?xf32>, %b: memref<?xf32>, %zero: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.forall (%i) in (%n) {
    %before = arith.subi %i, %c1 : index
    %left = memref.load %a[%before] {gangplank.array = {name = "a"}} : memref<?xf32>
    %is_inner = arith.cmpi sgt, %i, %c0 : index
    %merged = arith.select %is_inner, %left, %zero : f32
    %own = memref.load %a[%i] {gangplank.array = {name = "a"}} : memref<?xf32>
    %sum = arith.addf %merged, %own : f32
    memref.store %sum, %b[%i] : memref<?xf32>
  }
  return
}
