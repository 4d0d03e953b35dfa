// RUN: gangplank opt %s --cse | FileCheck %s

// CHECK-LABEL: @scopes
// CHECK-NEXT: %[[SUM:.*]] = arith.addi
// CHECK-NEXT: scf.if
// CHECK-NEXT: arith.muli %[[SUM]], %[[SUM]]
// CHECK: else
// CHECK-NEXT: arith.muli %[[SUM]], %[[SUM]]
// CHECK: arith.addi %arg0, %arg1 overflow<nsw>
func.func @scopes(%a: i32, %b: i32, %c: i1) -> (i32, i32) {
  %sum = arith.addi %a, %b : i32
  %r = scf.if %c -> i32 {
    %swapped = arith.addi %b, %a : i32
    %square = arith.muli %sum, %swapped : i32
    scf.yield %square : i32
  } else {
    %square = arith.muli %sum, %sum : i32
    scf.yield %square : i32
  }
  %flagged = arith.addi %a, %b overflow<nsw> : i32
  return %r, %flagged : i32, i32
}

// CHECK-LABEL: @loads
// CHECK: %[[FIRST:.*]] = memref.load
// CHECK: %[[ALIASED:.*]] = memref.load
// CHECK: %[[SHARED:.*]] = memref.load
// CHECK: return %[[FIRST]], %[[FIRST]], %[[ALIASED]], %[[SHARED]]
func.func @loads(%a: memref<f32>, %b: memref<f32>) -> (f32, f32, f32, f32) {
  %own = memref.alloca() : memref<f32>
  %first = memref.load %a[] : memref<f32>
  memref.store %first, %own[] : memref<f32>
  %same = memref.load %a[] : memref<f32>
  memref.store %first, %b[] : memref<f32>
  %aliased = memref.load %a[] : memref<f32>
  gpu.barrier
  %shared = memref.load %a[] : memref<f32>
  return %first, %same, %aliased, %shared : f32, f32, f32, f32
}

// CHECK-LABEL: @write_later_in_the_loop
// CHECK: memref.load
// CHECK: scf.for
// CHECK-NEXT: memref.load
func.func @write_later_in_the_loop(%a: memref<index>, %n: index) {
  %before = memref.load %a[] : memref<index>
  scf.for %i = %before to %n step %n {
    %old = memref.load %a[] : memref<index>
    %new = arith.addi %old, %i : index
    memref.store %new, %a[] : memref<index>
  }
  return
}

// CHECK-LABEL: @dominance
// CHECK: ^bb1:
// CHECK-NEXT: arith.muli
// CHECK-NEXT: cf.br
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: arith.muli
// CHECK-NEXT: return
func.func @dominance(%a: i32, %c: i1) -> (i32, i32) {
  %sum = arith.addi %a, %a : i32
  cf.cond_br %c, ^side, ^join
^side:
  %square = arith.muli %a, %a : i32
  cf.br ^join
^join:
  %sum2 = arith.addi %a, %a : i32
  %square2 = arith.muli %a, %a : i32
  return %sum2, %square2 : i32, i32
}
