// RUN: gangplank opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @f
// CHECK-NEXT: %[[FIVE:.*]] = arith.constant 5 : i32
// CHECK-NEXT: %[[SUM:.*]] = arith.addi %arg0, %[[FIVE]]
// CHECK-NEXT: return %[[SUM]]
func.func @f(%x: i32) -> i32 {
  %true = arith.constant true
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %a = arith.addi %c2, %x : i32
  %b = arith.addi %a, %c3 : i32
  %r = scf.if %true -> (i32) {
    scf.yield %b : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}
