// RUN: gangplank opt %s --target vulkan1.1 --emulate-atomics --emulate-f64 --emulate-narrow-ints --expand-arith --emulate-i64 --link-library --convert-to-spirv | FileCheck %s

// The lanes at one element sum their terms first. One of them then takes the lock, updates both words, and gives it back.
// CHECK: spirv.GroupNonUniformUMin
// CHECK: spirv.mlir.loop
// CHECK: spirv.GroupNonUniformBitwiseOr
// CHECK: spirv.mlir.loop
// CHECK: spirv.AtomicOr <Device> <Acquire|UniformMemory|WorkgroupMemory>
// CHECK-COUNT-2: spirv.AtomicExchange <Device> <None>
// CHECK: spirv.AtomicAnd <Device> <Release|UniformMemory|WorkgroupMemory>
gpu.module @m attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>} {
  gpu.func @add(%unused: memref<?xf64>) kernel {
    %i = gpu.thread_id x
    %v = arith.constant 1.0 : f64
    %sums = gangplank.binding 0 : memref<?xf64>
    %old = memref.atomic_rmw addf %v, %sums[%i] : (f64, memref<?xf64>) -> f64
    gpu.return
  }
}
