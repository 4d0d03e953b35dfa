// RUN: gangplank opt %s --emulate-narrow-ints --canonicalize | FileCheck %s

// CHECK: func.func @add(%[[A:[a-z0-9_]+]]: i32, %[[B:[a-z0-9_]+]]: i32) -> i32 {
// CHECK:   %[[LOW_BYTE:[a-z0-9_]+]] = arith.constant 255 : i32
// CHECK:   %[[WIDE:[a-z0-9_]+]] = arith.addi %[[A]], %[[B]] : i32
// CHECK:   %[[SUM:[a-z0-9_]+]] = arith.andi %[[WIDE]], %[[LOW_BYTE]] : i32
// CHECK-NEXT: return %[[SUM]] : i32
gpu.module @m {
  func.func @add(%a: i8, %b: i8) -> i8 {
    %sum = arith.addi %a, %b : i8
    return %sum : i8
  }
}
