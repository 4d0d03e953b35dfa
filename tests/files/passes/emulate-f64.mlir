// RUN: gangplank opt %s --target webgpu --emulate-f64 | FileCheck %s
// RUN: gangplank opt %s --target desktop --emulate-f64 | FileCheck %s --check-prefix=KEPT

// CHECK: func.func @f(%[[A:[a-z0-9_]+]]: i64, %[[B:[a-z0-9_]+]]: i64) -> i64 {
// CHECK:   %[[PRODUCT:[a-z0-9_]+]] = call @gangplank.multiply.f64(%[[A]], %[[B]]) : (i64, i64) -> i64
// CHECK:   %[[NEGATED:[a-z0-9_]+]] = arith.xori %[[PRODUCT]],{{.*}}: i64

// A desktop GPU has the type.
// KEPT: arith.mulf {{.*}} : f64
gpu.module @m {
  func.func @f(%a: f64, %b: f64) -> f64 {
    %product = arith.mulf %a, %b : f64
    %negated = arith.negf %product : f64
    return %negated : f64
  }
}
