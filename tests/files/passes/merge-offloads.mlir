// RUN: gangplank opt %s --merge-offloads | FileCheck %s

// CHECK: func.func private @layers_offload
// CHECK-NOT: @layers_1_offload
// CHECK: func.func private @layers_2_offload
// CHECK: func.func private @own_offload
func.func private @layers_offload(%a: f32, %b: f32) -> f32 attributes {gangplank.offload = "layers"} {
  %c = arith.mulf %a, %b : f32
  return %c : f32
}
func.func private @layers_1_offload(%p: f32, %q: f32) -> f32 attributes {gangplank.offload = "layers_1"} {
  %r = arith.mulf %p, %q : f32
  return %r : f32
}
func.func private @layers_2_offload(%a: f32, %b: f32) -> f32 attributes {gangplank.offload = "layers_2"} {
  %c = arith.mulf %a, %a : f32
  return %c : f32
}
func.func private @own_offload(%a: f32, %b: f32) -> f32 attributes {gangplank.offload = "own"} {
  %c = arith.mulf %a, %b : f32
  return %c : f32
}

// CHECK-COUNT-2: call @layers_offload
// CHECK-NEXT: call @layers_2_offload
func.func @layers(%x: f32, %first: f32, %second: f32) -> f32 attributes {gangplank.had_tensors} {
  %1 = call @layers_offload(%x, %first) : (f32, f32) -> f32
  %2 = call @layers_1_offload(%1, %second) : (f32, f32) -> f32
  %3 = call @layers_2_offload(%2, %second) : (f32, f32) -> f32
  return %3 : f32
}

// CHECK: call @own_offload
func.func @own(%x: f32) -> f32 {
  %1 = call @own_offload(%x, %x) : (f32, f32) -> f32
  return %1 : f32
}
