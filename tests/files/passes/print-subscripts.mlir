// RUN: gangplank opt %s --print-subscripts | FileCheck %s

// CHECK-LABEL: @f(
// CHECK: {subscripts = "%arg1 * %arg3 + %arg2 + %arg3"}
// CHECK: %[[HALF:.*]] = arith.divui
// CHECK: {subscripts = "2 * %[[HALF]]"}
func.func @f(%x: memref<?xf32>, %i: index, %j: index, %n: index, %v: f32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %below = arith.addi %i, %c1 : index
  %start = arith.muli %below, %n : index
  %at = arith.addi %start, %j : index
  memref.store %v, %x[%at] : memref<?xf32>
  %half = arith.divui %i, %c2 : index
  %twice = arith.shli %half, %c1 : index
  memref.store %v, %x[%twice] : memref<?xf32>
  return
}

// Casts of 32 bits or more are read through. An `i8` wraps too soon for that.
// CHECK-LABEL: @casts(
// CHECK: %[[NARROW:.*]] = arith.index_castui {{.*}} : i8 to index
// CHECK: {subscripts = "1 + %arg1, %[[NARROW]], 0"}
func.func @casts(%x: memref<?x?x?xf32>, %i: i32, %k: i8, %v: f32) {
  %one = arith.constant 1 : i32
  %next = arith.addi %i, %one : i32
  %wide = arith.index_castui %next : i32 to index
  %double = arith.addi %k, %k : i8
  %narrow = arith.index_castui %double : i8 to index
  %none = arith.subi %wide, %wide : index
  memref.store %v, %x[%wide, %narrow, %none] : memref<?x?x?xf32>
  return
}
