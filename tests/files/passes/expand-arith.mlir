// RUN: gangplank opt %s --expand-arith | FileCheck %s

// CHECK: %[[QUOTIENT:[a-z0-9_]+]] = arith.divsi %[[A:[a-z0-9_]+]], %[[B:[a-z0-9_]+]] : i32
// CHECK: %[[MULTIPLE:[a-z0-9_]+]] = arith.muli %[[QUOTIENT]], %[[B]] : i32
// CHECK: %[[REST:[a-z0-9_]+]] = arith.subi %[[A]], %[[MULTIPLE]] : i32
// CHECK-NEXT: return %[[REST]] : i32
gpu.module @m {
  func.func @remainder(%a: i32, %b: i32) -> i32 {
    %rest = arith.remsi %a, %b : i32
    return %rest : i32
  }
}
