// RUN: gangplank opt %s --lower-collectives --canonicalize --target metal --split-input-file --verify-diagnostics | FileCheck %s

gpu.module @kernels {
  // CHECK-LABEL: @native
  // CHECK-NOT: {{memref.alloca|gpu.barrier}}
  // CHECK: gpu.subgroup_reduce maxsi {{.*}} (i32) -> i32
  // CHECK-COUNT-2: gpu.shuffle idx {{.*}} : i32
  // CHECK-NOT: gpu.barrier
  // CHECK: gpu.return
  gpu.func @native(%a: i8, %b: i64, %offset: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c4 = arith.constant 4 : i32
    %most = gpu.subgroup_reduce maxsi %a : (i8) -> i8
    %other, %valid = gpu.shuffle xor %b, %offset, %c4 : i64
    gpu.return
  }

  // One shuffle that may be wider than the device's subgroups makes all of the kernel's subgroups virtual.
  // CHECK-LABEL: @too_wide
  // CHECK-NOT: gpu.{{subgroup|shuffle}}
  // CHECK: gpu.barrier
  // CHECK-NOT: gpu.{{subgroup|shuffle}}
  // CHECK: memref.store %c64, %arg1
  gpu.func @too_wide(%a: i32, %out: memref<index>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c64 = arith.constant 64 : i32
    %other, %valid = gpu.shuffle down %a, %a, %c64 : i32
    %sum = gpu.subgroup_reduce add %other : (i32) -> i32
    %size = gpu.subgroup_size : index
    memref.store %size, %out[] : memref<index>
    gpu.return
  }

  // The barrier comes out of the branch that only some threads take, and the store stays in it.
  // CHECK-LABEL: @divergent
  // CHECK: %[[FEW:.*]] = arith.cmpi ult
  // CHECK-NOT: scf.if
  // CHECK: gpu.barrier
  // CHECK: scf.if %[[FEW]] {
  // CHECK-NEXT: memref.store {{.*}}, %arg1
  gpu.func @divergent(%a: i32, %out: memref<i32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c32 = arith.constant 32 : index
    %width = arith.constant 32 : i32
    %thread = gpu.thread_id x
    %few = arith.cmpi ult, %thread, %c32 : index
    scf.if %few {
      %other, %valid = gpu.shuffle up %a, %a, %width : i32
      memref.store %other, %out[] : memref<i32>
    }
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @too_many_bits(%a: i128) kernel {
    // expected-error @+1 {{can't exchange 'i128' between threads}}
    %sum = gpu.subgroup_reduce add %a : (i128) -> i128
    gpu.return
  }
}

// -----

gpu.module @kernels {
  func.func @not_inlined(%a: i32) -> i32 {
    // expected-error @+1 {{is in a function that was not inlined into a kernel}}
    %sum = gpu.subgroup_reduce add %a : (i32) -> i32
    return %sum : i32
  }
}
