// RUN: gangplank opt %s --emulate-narrow-floats | FileCheck %s

// CHECK: func.func @add(%[[A:[a-z0-9_]+]]: i16, %[[B:[a-z0-9_]+]]: i16) -> i16 {
// CHECK:   %[[A_WORD:[a-z0-9_]+]] = arith.extui %[[A]] : i16 to i32
// CHECK:   %[[A_BITS:[a-z0-9_]+]] = arith.shli %[[A_WORD]],{{.*}}: i32
// CHECK:   %[[A_WIDE:[a-z0-9_]+]] = arith.bitcast %[[A_BITS]] : i32 to f32
// CHECK:   %[[SUM:[a-z0-9_]+]] = arith.addf %[[A_WIDE]], %[[B_WIDE:[a-z0-9_]+]] : f32
// CHECK:   %[[SUM_BITS:[a-z0-9_]+]] = arith.bitcast %[[SUM]] : f32 to i32
// CHECK:   %[[ROUNDED:[a-z0-9_]+]] = call @gangplank.single_to_brain.f32(%[[SUM_BITS]])
// CHECK-NOT: bf16
gpu.module @m {
  func.func @add(%a: bf16, %b: bf16) -> bf16 {
    %sum = arith.addf %a, %b : bf16
    return %sum : bf16
  }
}
