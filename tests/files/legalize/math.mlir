// RUN: gangplank opt %s --target desktop --expand-math | mlir-opt | FileCheck %s
// RUN: gangplank opt %s --target desktop --demote-f64 --expand-math | FileCheck %s --check-prefix=DEMOTED

gpu.module @m {
  // CHECK-LABEL: func.func @f(
  // CHECK: call @gangplank.exp_single.f32
  // CHECK-NEXT: call @gangplank.exp_single.f32
  // CHECK-NEXT: math.exp %{{.*}} fastmath<afn> : f32
  // CHECK: call @gangplank.exp.f64
  // DEMOTED-NOT: f64
  // DEMOTED-COUNT-3: call @gangplank.exp_single.f32
  // DEMOTED-NOT: f64
  func.func @f(%x: f32) -> f64 {
    %once = math.exp %x : f32
    %twice = math.exp %once : f32
    %rough = math.exp %twice fastmath<afn> : f32
    %wide = arith.extf %rough : f32 to f64
    %fine = math.exp %wide : f64
    return %fine : f64
  }
  // Each routine is linked once, and only if it is needed.
  // CHECK: func.func private @gangplank.exp_single.f32({{.*}}
  // CHECK-NOT: func.func private @gangplank.exp_single.f32
  // CHECK-NOT: @gangplank.log
}
