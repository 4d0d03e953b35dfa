// RUN: gangplank opt %s --split-input-file --form-compute-regions --outline-offloads --simplify-offloads \
// RUN:   --assign-par-dims --tile-nests --distribute --gpu-kernel-outlining | FileCheck %s

// Each thread stores 16 bytes, so 64 of them fill the cache.
// CHECK-LABEL: gpu.func @small_cache_kernel(
// CHECK-SAME: known_block_size = array<i32: 64, 1, 1>
// CHECK: vector.store
module attributes {dlti.target_system_spec = #dlti.target_system_spec<
    "GPU" = #dlti.target_device_spec<"L1_cache_size_in_bytes" = 1024 : i32>>} {
  func.func @small_cache(%m: memref<4096xf32>, %x: f32) {
    scf.forall (%i) in (4096) {
      memref.store %x, %m[%i] : memref<4096xf32>
    }
    return
  }
}

// -----

// CHECK-LABEL: gpu.func @narrow_accesses_kernel(
// CHECK-SAME: known_block_size = array<i32: 256, 1, 1>
// CHECK-NOT: vector.store
module attributes {dlti.target_system_spec = #dlti.target_system_spec<
    "GPU" = #dlti.target_device_spec<"max_vector_op_width" = 32 : i32>>} {
  func.func @narrow_accesses(%m: memref<4096xf32>, %x: f32) {
    scf.forall (%i) in (4096) {
      memref.store %x, %m[%i] : memref<4096xf32>
    }
    return
  }
}
