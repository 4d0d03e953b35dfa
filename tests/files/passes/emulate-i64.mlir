// RUN: gangplank opt %s --target webgpu --emulate-i64 | FileCheck %s
// RUN: gangplank opt %s --target desktop --emulate-i64 | FileCheck %s --check-prefix=KEPT

// CHECK: func.func @add(%[[A_LOW:[a-z0-9_]+]]: i32, %[[A_HIGH:[a-z0-9_]+]]: i32, %[[B_LOW:[a-z0-9_]+]]: i32, %[[B_HIGH:[a-z0-9_]+]]: i32) -> (i32, i32) {
// CHECK:   %[[LOW:[a-z0-9_]+]] = arith.addi %[[A_LOW]], %[[B_LOW]] : i32
// CHECK:   %[[HIGHS:[a-z0-9_]+]] = arith.addi %[[A_HIGH]], %[[B_HIGH]] : i32
// CHECK:   %[[WRAPPED:[a-z0-9_]+]] = arith.cmpi ult, %[[LOW]], %[[A_LOW]] : i32
// CHECK:   %[[CARRY:[a-z0-9_]+]] = arith.extui %[[WRAPPED]] : i1 to i32
// CHECK:   %[[HIGH:[a-z0-9_]+]] = arith.addi %[[HIGHS]], %[[CARRY]] : i32
// CHECK-NEXT: return %[[LOW]], %[[HIGH]] : i32, i32

// A desktop GPU has the type.
// KEPT: arith.addi {{.*}} : i64
gpu.module @m {
  func.func @add(%a: i64, %b: i64) -> i64 {
    %sum = arith.addi %a, %b : i64
    return %sum : i64
  }
}
