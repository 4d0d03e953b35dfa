// RUN: gangplank opt %s --unroll-vectors | FileCheck %s

// CHECK: func.func @dot(%[[A0:[a-z0-9_]+]]: f32, %[[A1:[a-z0-9_]+]]: f32, %[[B0:[a-z0-9_]+]]: f32, %[[B1:[a-z0-9_]+]]: f32) -> f32 {
// CHECK:   %[[PRODUCT0:[a-z0-9_]+]] = arith.mulf %[[A0]], %[[B0]] : f32
// CHECK:   %[[PRODUCT1:[a-z0-9_]+]] = arith.mulf %[[A1]], %[[B1]] : f32
// CHECK:   %[[SUM:[a-z0-9_]+]] = arith.addf %[[PRODUCT0]], %[[PRODUCT1]] : f32
// CHECK-NOT: vector
gpu.module @m {
  func.func @dot(%a: vector<2xf32>, %b: vector<2xf32>) -> f32 {
    %products = arith.mulf %a, %b : vector<2xf32>
    %sum = vector.reduction <add>, %products : vector<2xf32> into f32
    return %sum : f32
  }
}
