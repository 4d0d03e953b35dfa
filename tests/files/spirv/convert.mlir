// RUN: gangplank opt %s --target desktop --convert-to-spirv --spirv-update-vce -o %t/out.mlir
// RUN: FileCheck %s < %t/out.mlir
// RUN: mlir-opt --allow-unregistered-dialect %t/out.mlir | gangplank opt | FileCheck %s

gpu.module @m attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>} {
  // CHECK-LABEL: spirv.module @__spv__loops Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []>
  // CHECK-SAME: gangplank.bindings = [array<i32: 0>, array<i32: 1>]
  // CHECK-SAME: gangplank.faults = ["too large"]
  // CHECK-SAME: gangplank.immediates = [#gangplank.expr<"size(0, 0)">]
  // CHECK: @binding_0 bind(0, 0) {non_writable} : {{.*}}rtarray<vector<4xf32>, stride=16>
  // CHECK: @binding_1 bind(0, 1) : {{.*}}rtarray<f32, stride=4>
  // CHECK: @auxiliary bind(0, 2)
  gpu.func @loops(%a: memref<?xf32>, %b: memref<?xf32>) kernel {
    %in = gangplank.binding 0 : memref<?xf32>
    %out = gangplank.binding 1 : memref<?xf32>
    %n = gangplank.parameter #gangplank.expr<"size(0, 0)"> : index
    %again = gangplank.parameter #gangplank.expr<"size(0, 0)"> : index
    %id = gpu.global_id x
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %zero = arith.constant 0.0 : f32
    // CHECK: spirv.mlir.loop
    // CHECK: spirv.SLessThan
    // CHECK: spirv.Load "StorageBuffer" {{.*}} : vector<4xf32>
    // CHECK: spirv.GL.Fma {{.*}} {no_contraction}
    // CHECK: spirv.Branch ^[[CONTINUE:.*]]
    // CHECK-NEXT: ^[[CONTINUE]]:
    // CHECK-NEXT: spirv.Branch
    %sum = scf.for %i = %c0 to %n step %c4 iter_args(%so_far = %zero) -> f32 {
      %wide = vector.load %in[%i] : memref<?xf32>, vector<4xf32>
      %lane = vector.extract %wide[2] : f32 from vector<4xf32>
      %single = memref.load %in[%id] : memref<?xf32>
      %product = arith.mulf %lane, %single fastmath<contract> : f32
      %next = arith.addf %so_far, %product fastmath<contract> : f32
      scf.yield %next : f32
    }
    // CHECK: spirv.AtomicUMax <Device> <None>
    %fits = arith.cmpi ult, %id, %again : index
    cf.assert %fits, "too large"
    // CHECK: spirv.FunctionCall @_halves({{.*}}) : (f32) -> !spirv.struct<(f32, f32)>
    %halves:2 = func.call @halves(%sum) : (f32) -> (f32, f32)
    memref.store %halves#1, %out[%id] : memref<?xf32>
    gpu.return
  }

  // CHECK: spirv.func @_halves
  // CHECK: spirv.FMul {{%[a-z0-9_]*, %[a-z0-9_]*}} : f32
  // CHECK-NOT: func.func
  func.func private @halves(%x: f32) -> (f32, f32) {
    %half = arith.constant 0.5 : f32
    %less = arith.mulf %x, %half fastmath<fast> : f32
    return %x, %less : f32, f32
  }

  // Only a barrier between a buffer write and a buffer access orders buffers.
  // CHECK-LABEL: spirv.module @__spv__barriers {{.*}} #spirv.vce<v1.3, [Shader, Int64Atomics, GroupNonUniformArithmetic], []>
  // CHECK-SAME: gangplank.block = array<i32: 64, 1, 1>
  // CHECK: @binding_0 bind(0, 0) {coherent}
  // CHECK: spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
  // CHECK: spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|UniformMemory|WorkgroupMemory>
  // CHECK: spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
  // CHECK: spirv.ExecutionMode @main "LocalSize", 64, 1, 1
  gpu.func @barriers(%a: memref<?xi64>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %data = gangplank.binding 0 : memref<?xi64>
    %tile = memref.alloca() : memref<64xi64, #gpu.address_space<workgroup>>
    %id = gpu.thread_id x
    %x = memref.load %data[%id] : memref<?xi64>
    memref.store %x, %tile[%id] : memref<64xi64, #gpu.address_space<workgroup>>
    gpu.barrier
    %old = memref.atomic_rmw addi %x, %data[%id] : (i64, memref<?xi64>) -> i64
    gpu.barrier
    %low = arith.trunci %old : i64 to i32
    %total = gpu.subgroup_reduce add %low : (i32) -> i32
    %wide = arith.extsi %total : i32 to i64
    memref.store %wide, %data[%id] : memref<?xi64>
    gpu.barrier
    gpu.return
  }
}
