// RUN: gangplank opt %s --dce | FileCheck %s

// CHECK: scf.for %{{.*}} step %c1 {
// CHECK-NEXT: memref.store
// CHECK-NEXT: }
func.func @f(%x: memref<?xf32>, %a: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %unused = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %a) -> (f32) {
    memref.store %a, %x[%i] : memref<?xf32>
    %next = arith.addf %sum, %a : f32
    scf.yield %next : f32
  }
  return
}
