// A shader stands in for the kernel on the device, so the two can be made to differ. It multiplies by its second
// scalar, and the kernel's body divides by its first.
// RUN: gangplank run %s --check --device vulkan --input 4 --input 0.25 2>&1 | diff - /dev/null
// RUN: gangplank run %s --check --device vulkan --input 4 --input 0.25000006 2>&1 | diff - /dev/null
// RUN: exits 1 gangplank run %s --check --device vulkan --input 4 --input 0.25001 2>&1 | FileCheck %s

// Without an inexact op, one ulp is too much.
// RUN: sed 's/arith.divf/arith.mulf/' %s | exits 1 gangplank run - --check --device vulkan --input 1 --input 1.0000001 2>&1 \
// RUN:   | FileCheck %s --check-prefix=EXACT
// EXACT: error: launch 3 (`scale`) is the first that differs: element [0] {{.*}} is 1.0000001 on the device, but 1.0 on the reference; 4 values

// RUN: sed 's|// TICKET||' %s | gangplank run - --check --device vulkan --input 4 --input 0.5 2>&1 | FileCheck %s --check-prefix=OPEN
// OPEN: note: launch 3 (`scale`) can't be judged
// OPEN: note: its results may depend on the order of atomics

module attributes {gpu.container_module} {
  spirv.module @__spv__kernels Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
    spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
    spirv.GlobalVariable @x bind(0, 0) : !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0])>, StorageBuffer>
    spirv.GlobalVariable @scalars : !spirv.ptr<!spirv.struct<(f32 [0], f32 [4])>, PushConstant>
    spirv.func @scale() "None" {
      %zero = spirv.Constant 0 : i32
      %one = spirv.Constant 1 : i32
      %ids = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
      %xyz = spirv.Load "Input" %ids : vector<3xi32>
      %i = spirv.CompositeExtract %xyz[0 : i32] : vector<3xi32>
      %scalars = spirv.mlir.addressof @scalars : !spirv.ptr<!spirv.struct<(f32 [0], f32 [4])>, PushConstant>
      %second = spirv.AccessChain %scalars[%one] : !spirv.ptr<!spirv.struct<(f32 [0], f32 [4])>, PushConstant>, i32 -> !spirv.ptr<f32, PushConstant>
      %factor = spirv.Load "PushConstant" %second : f32
      %x = spirv.mlir.addressof @x : !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0])>, StorageBuffer>
      %place = spirv.AccessChain %x[%zero, %i] : !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<f32, StorageBuffer>
      %old = spirv.Load "StorageBuffer" %place : f32
      %new = spirv.FMul %old, %factor : f32
      spirv.Store "StorageBuffer" %place, %new : f32
      spirv.Return
    }
    spirv.EntryPoint "GLCompute" @scale, @id
    spirv.ExecutionMode @scale "LocalSize", 4, 1, 1
  }

  gpu.module @kernels {
    gpu.func @scale(%divisor: f32, %factor: f32, %x: memref<4xf32>) kernel {
      %i = gpu.global_id x
      %old = memref.load %x[%i] : memref<4xf32>
      %new = arith.divf %old, %divisor : f32
      memref.store %new, %x[%i] : memref<4xf32>
      // TICKET %seen = memref.atomic_rmw assign %new, %x[%i] : (f32, memref<4xf32>) -> f32
      gpu.return
    }
  }

  func.func @main(%divisor: f32, %factor: f32) {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %one = arith.constant 1.0 : f32
    %x = memref.alloc() : memref<4xf32>
    scf.forall (%i) in (4) {
      memref.store %one, %x[%i] : memref<4xf32>
    }
    gpu.launch_func @kernels::@scale blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%one : f32, %one : f32, %x : memref<4xf32>)
    // CHECK: error: launch 3 (`scale`) is the first that differs: element [0] of its memref 0, a `memref<4xf32>`, is 0.25001 on the device, but 0.25 on the reference, and rounding explains no more than
    // CHECK-NEXT: .mlir:[[@LINE+2]]:
    // CHECK-NOT: error
    gpu.launch_func @kernels::@scale blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%divisor : f32, %factor : f32, %x : memref<4xf32>)
    gpu.launch_func @kernels::@scale blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%divisor : f32, %factor : f32, %x : memref<4xf32>)
    return
  }
}
