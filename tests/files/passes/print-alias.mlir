// RUN: gangplank opt %s --split-input-file --print-alias | FileCheck %s
// RUN: gangplank opt %s --split-input-file --cse | FileCheck %s --check-prefix=CSE

// CHECK-LABEL: @f(
// CHECK:      memref.store {{.*}}] : memref<8xf32>
// CHECK-NEXT: {alias = "no"}
// CHECK-NEXT: {alias = "if overlapping"}
// CHECK-NEXT: {alias = "must"}
// CHECK-NEXT: {alias = "no"}
// CHECK-NEXT: {alias = "may"}
func.func @f(%x: memref<?xf32>, %y: memref<?xf32>, %i: index, %j: index, %v: f32) {
  %c1 = arith.constant 1 : index
  %local = memref.alloca() : memref<8xf32>
  %next = arith.addi %i, %c1 : index
  memref.store %v, %local[%i] : memref<8xf32>
  memref.store %v, %x[%i] : memref<?xf32>
  memref.store %v, %y[%i] : memref<?xf32>
  memref.store %v, %y[%i] : memref<?xf32>
  memref.store %v, %y[%next] : memref<?xf32>
  memref.store %v, %y[%j] : memref<?xf32>
  return
}

// -----

memref.global @a : memref<f32>
memref.global @b : memref<f32>

// Two globals are distinct, but a caller may pass either.
// CHECK-LABEL: @globals(
// CHECK:      memref.store
// CHECK-NEXT: {alias = "may"}
// CHECK-NEXT: {alias = "no"}
// CHECK-NEXT: {alias = "may"}
func.func @globals(%x: memref<f32>, %v: f32) {
  %a = memref.get_global @a : memref<f32>
  %a_again = memref.get_global @a : memref<f32>
  %b = memref.get_global @b : memref<f32>
  memref.store %v, %a[] : memref<f32>
  memref.store %v, %a_again[] : memref<f32>
  memref.store %v, %b[] : memref<f32>
  memref.store %v, %x[] : memref<f32>
  return
}

// -----

// An argument of a later block is no parameter: here it is the allocation itself.
// CHECK-LABEL: @later_block(
// CHECK:      memref.load
// CHECK-NEXT: {alias = "may"}
// CSE-LABEL: @later_block(
// CSE:      memref.load
// CSE-NEXT: memref.store
// CSE-NEXT: memref.load
func.func @later_block(%v: f32) -> (f32, f32) {
  %local = memref.alloca() : memref<f32>
  cf.br ^next(%local : memref<f32>)
^next(%same: memref<f32>):
  %old = memref.load %local[] : memref<f32>
  memref.store %v, %same[] : memref<f32>
  %new = memref.load %local[] : memref<f32>
  return %old, %new : f32, f32
}

// -----

// With a stride of zero, different subscripts name one element.
// CHECK-LABEL: @broadcast(
// CHECK: {alias = "may"}
func.func @broadcast(%x: memref<2xf32, strided<[0]>>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  memref.store %v, %x[%c0] : memref<2xf32, strided<[0]>>
  memref.store %v, %x[%c1] : memref<2xf32, strided<[0]>>
  return
}
