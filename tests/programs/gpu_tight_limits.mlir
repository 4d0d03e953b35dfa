// A declared target with tiny blocks and little workgroup memory, and a kernel that takes a vector.
module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<max_compute_workgroup_invocations = 16, max_compute_shared_memory_size = 256, max_compute_workgroup_size = [8, 2, 1]>>} {
gpu.module @k {
  gpu.func @k(%a: memref<8xf32, #spirv.storage_class<StorageBuffer>>, %v: vector<2xf32>) kernel {
    %i = gpu.thread_id x
    %x = vector.extract %v[1] : f32 from vector<2xf32>
    memref.store %x, %a[%i] : memref<8xf32, #spirv.storage_class<StorageBuffer>>
    gpu.return
  }
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c900 = arith.constant 900 : index
  %c0_f32 = arith.constant 0.0 : f32
  %a = memref.alloc() : memref<8xf32, #spirv.storage_class<StorageBuffer>>
  %v = arith.constant dense<[1.0, 2.0]> : vector<2xf32>
  gpu.launch_func @k::@k blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1) args(%a : memref<8xf32, #spirv.storage_class<StorageBuffer>>, %v : vector<2xf32>)
  %s = scf.parallel (%i, %j) = (%c0, %c0) to (%c8, %c900) step (%c1, %c1) init (%c0_f32) -> f32 {
    %x = memref.load %a[%i] : memref<8xf32, #spirv.storage_class<StorageBuffer>>
    scf.reduce(%x : f32) {
    ^bb0(%lhs: f32, %rhs: f32):
      %combined = arith.addf %lhs, %rhs : f32
      scf.reduce.return %combined : f32
    }
  }
  vector.print %s : f32
  return
}
}
