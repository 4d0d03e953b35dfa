// RUN: gangplank opt %s --lower-collectives --target vulkan1.1 | FileCheck %s --check-prefixes=CHECK,SUBGROUPS \
// RUN:   --implicit-check-not=gpu.barrier --implicit-check-not=all_reduce --implicit-check-not=memref.alloca
// RUN: gangplank opt %s --lower-collectives --target webgpu | FileCheck %s --check-prefixes=CHECK,MEMORY \
// RUN:   --implicit-check-not=gpu.barrier --implicit-check-not=all_reduce --implicit-check-not=subgroup

gpu.module @kernels {
  // CHECK-LABEL: @sum
  // SUBGROUPS: memref.alloca() {gangplank.compiler_made} : memref<64xi32, #gpu.address_space<workgroup>>
  // SUBGROUPS: gpu.subgroup_reduce add {{.*}} (f32) -> f32
  // SUBGROUPS: gpu.barrier
  // SUBGROUPS: gpu.subgroup_reduce add {{.*}} (f32) -> f32
  // MEMORY: memref.alloca() {gangplank.compiler_made} : memref<256xi32, #gpu.address_space<workgroup>>
  // MEMORY-COUNT-2: gpu.barrier
  gpu.func @sum(%x: f32, %out: memref<f32>) kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %sum = gpu.all_reduce add %x uniform {} : (f32) -> f32
    memref.store %sum, %out[] : memref<f32>
    gpu.return
  }

  // A tuple shares one barrier. The next reduction takes other words, and needs none before it.
  // CHECK-LABEL: @two_in_a_row
  // CHECK: memref.alloca
  // CHECK-COUNT-2: gpu.barrier
  gpu.func @two_in_a_row(%x: f32, %n: i64) kernel attributes {known_block_size = array<i32: 16, 1, 1>} {
    %r:2 = gangplank.all_reduce #acc<par_dims[thread_x]> %x, %n : (f32, i64) -> (f32, i64) {
    ^bb0(%x0: f32, %n0: i64, %x1: f32, %n1: i64):
      %sum = arith.addf %x0, %x1 : f32
      %less = arith.cmpi slt, %n0, %n1 : i64
      %least = arith.select %less, %n0, %n1 : i64
      gangplank.yield %sum, %least : f32, i64
    }
    %most = gpu.all_reduce maximumf %r#0 uniform {} : (f32) -> f32
    gpu.return
  }

  // The next iteration must not write while a slow thread still reads, so a barrier follows unless the loop has its own.
  // CHECK-LABEL: @in_loops
  // CHECK: memref.alloca
  // CHECK-COUNT-2: gpu.barrier
  // CHECK: gpu.printf "between"
  // CHECK-COUNT-2: gpu.barrier
  gpu.func @in_loops(%x: i32, %n: index) kernel attributes {known_block_size = array<i32: 16, 1, 1>} {
    scf.for %i = %n to %n step %n {
      %sum = gpu.all_reduce add %x {} : (i32) -> i32
    }
    gpu.printf "between"
    scf.for %i = %n to %n step %n {
      %sum = gpu.all_reduce add %x {} : (i32) -> i32
      gpu.barrier
    }
    gpu.return
  }
}
