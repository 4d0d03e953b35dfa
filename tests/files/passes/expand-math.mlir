// RUN: gangplank opt %s --expand-math | FileCheck %s

// CHECK: %[[EXACT:[a-z0-9_]+]] = call @gangplank.exp_single.f32(%[[X:[a-z0-9_]+]])
// CHECK: %[[ROUGH:[a-z0-9_]+]] = math.exp %[[X]] fastmath<afn> : f32
// CHECK: %[[SQUARE:[a-z0-9_]+]] = arith.mulf %[[X]], %[[X]] : f32
// CHECK: %[[CUBE:[a-z0-9_]+]] = arith.mulf %[[X]], %[[SQUARE]] : f32
// CHECK: func.func private @gangplank.exp_single.f32
gpu.module @m {
  func.func @f(%x: f32) -> (f32, f32, f32) {
    %c3 = arith.constant 3 : i32
    %exact = math.exp %x : f32
    %rough = math.exp %x fastmath<afn> : f32
    %cube = math.fpowi %x, %c3 : f32, i32
    return %exact, %rough, %cube : f32, f32, f32
  }
}
