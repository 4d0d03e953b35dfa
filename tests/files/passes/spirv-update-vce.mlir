// RUN: gangplank opt %s --target desktop --spirv-update-vce | FileCheck %s

// CHECK: spirv.module{{.*}}requires #spirv.vce<v1.3, [Shader, Float64, GroupNonUniformArithmetic], []>
// CHECK:   spirv.GroupNonUniformFAdd <Subgroup> <Reduce> %[[X:[a-z0-9_]+]] : f64 -> f64
spirv.module Logical GLSL450 {
  spirv.func @sum(%x: f64) -> f64 "None" {
    %sum = spirv.GroupNonUniformFAdd <Subgroup> <Reduce> %x : f64 -> f64
    spirv.ReturnValue %sum : f64
  }
}
