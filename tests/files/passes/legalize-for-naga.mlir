// RUN: gangplank opt %s --target webgpu --legalize-for-naga | FileCheck %s
// RUN: gangplank opt %s --target desktop --legalize-for-naga | FileCheck %s --check-prefix=KEPT

// CHECK: %[[SIGNED_A:[a-z0-9_]+]] = spirv.Bitcast %[[A:[a-z0-9_]+]] : i32 to si32
// CHECK: %[[SIGNED_B:[a-z0-9_]+]] = spirv.Bitcast %[[B:[a-z0-9_]+]] : i32 to si32
// CHECK: %[[SIGNED:[a-z0-9_]+]] = spirv.SDiv %[[SIGNED_A]], %[[SIGNED_B]] : si32
// CHECK: %[[QUOTIENT:[a-z0-9_]+]] = spirv.Bitcast %[[SIGNED]] : si32 to i32

// A Vulkan driver reads the opcode.
// KEPT: spirv.SDiv {{.*}} : i32
spirv.module Logical GLSL450 {
  spirv.func @divide(%a: i32, %b: i32) -> i32 "None" {
    %quotient = spirv.SDiv %a, %b : i32
    spirv.ReturnValue %quotient : i32
  }
}
