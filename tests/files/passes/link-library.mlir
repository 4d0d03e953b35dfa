// RUN: gangplank opt %s --target desktop --link-library --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: gpu.module @m
// CHECK: func.func private @gangplank.exp_single.f32(%{{.*}}: f32) -> f32 {
// CHECK-NOT: func.func private @gangplank.exp_single.f32(f32)
gpu.module @m {
  func.func private @gangplank.exp_single.f32(f32) -> f32
}

// -----

gpu.module @wrong {
  // expected-error @below {{has other types than the library's routine}}
  func.func private @gangplank.exp_single.f32(f64) -> f64
}
