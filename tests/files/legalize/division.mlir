// RUN: gangplank opt %s --target desktop --correct-division | FileCheck %s --check-prefixes=CHECK,VULKAN
// RUN: gangplank opt %s --target metal --correct-division | FileCheck %s --check-prefixes=CHECK,METAL

gpu.module @m {
  // The two quotients are one, and it leaves the loop before it becomes calls and branches.
  // CHECK-LABEL: func.func @invariant
  // VULKAN: gangplank.exact_division
  // VULKAN: call @gangplank.quick_divide_single.f32
  // VULKAN: call @gangplank.divide_single.f32
  // METAL-NOT: math.fma
  // METAL: call @gangplank.divide_flushing.f32
  // CHECK-NOT: call
  // CHECK: scf.for
  // CHECK-NOT: call
  // CHECK: return
  func.func @invariant(%a: f32, %b: f32, %n: index) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %a) -> f32 {
      %0 = arith.divf %a, %b fastmath<contract> : f32
      %1 = arith.divf %a, %b fastmath<contract> : f32
      %2 = arith.mulf %sum, %0 : f32
      %3 = arith.addf %2, %1 : f32
      scf.yield %3 : f32
    }
    return %total : f32
  }

  // CHECK-LABEL: func.func @cheap
  // CHECK-NOT: call
  // CHECK: return
  func.func @cheap(%a: f32, %b: f32) -> f32 {
    %four = arith.constant 4.0 : f32
    %0 = arith.divf %a, %four : f32
    %1 = arith.divf %0, %b fastmath<arcp> : f32
    %2 = math.sqrt %1 fastmath<afn> : f32
    return %2 : f32
  }
}
