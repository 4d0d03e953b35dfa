// RUN: gangplank opt %s --target desktop --correct-division | FileCheck %s

// CHECK: %[[TRUSTED:[a-z0-9_]+]] = gangplank.exact_division
// CHECK: %[[QUOTIENT:[a-z0-9_]+]] = scf.if %[[TRUSTED]] -> (f32) {
// CHECK:   arith.divf %[[A:[a-z0-9_]+]], %[[B:[a-z0-9_]+]] fastmath<afn> : f32
// CHECK: } else {
// CHECK:   %[[QUICK:[a-z0-9_]+]]:2 = func.call @gangplank.quick_divide_single.f32(%[[A]], %[[B]])
// CHECK:   %[[IS_RIGHT:[a-z0-9_]+]] = arith.andi %[[QUICK]]#1, %[[DRIVER_FUSES:[a-z0-9_]+]] : i1
// CHECK:   scf.if %[[IS_RIGHT]] -> (f32) {
// CHECK:     scf.yield %[[QUICK]]#0 : f32
// CHECK:   } else {
// CHECK:     func.call @gangplank.divide_single.f32({{.*}})
gpu.module @m {
  func.func @divide(%a: f32, %b: f32) -> f32 {
    %quotient = arith.divf %a, %b : f32
    return %quotient : f32
  }
}
