// RUN: gangplank opt %s --sample-launches | FileCheck %s
// RUN: gangplank opt %s --sample-launches --flatten-memrefs --narrow-index | FileCheck %s --check-prefix=NARROW

// CHECK: gpu.func @k({{.*}}gangplank.sample_launches = [array<i64: 4194304, 1, 1, 256, 1, 1, {{.*}}, 1073741824>]

// A loop over an array needs no 64-bit variant, but one whose bound is an argument may.
// NARROW-NOT: gpu.func @k_narrow
// NARROW: gpu.func @k({{.*}}gangplank.guard
// NARROW: gpu.func @counted_narrow(
// NARROW: gpu.func @counted(
module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%x: memref<?xf32>, %n: index) kernel {
      %i = gpu.global_id x
      %inside = arith.cmpi slt, %i, %n : index
      scf.if %inside {
        %one = arith.constant 1.0 : f32
        memref.store %one, %x[%i] : memref<?xf32>
      }
      gpu.return
    }
    gpu.func @counted(%x: memref<?xf32>, %n: index) kernel {
      %i = gpu.global_id x
      %inside = arith.cmpi slt, %i, %n : index
      scf.if %inside {
        %one = arith.constant 1.0 : f32
        memref.store %one, %x[%i] : memref<?xf32>
      }
      gpu.return
    }
  }
  func.func private @fill(%x: memref<?xf32>, %count: index) attributes {gangplank.offload = "fill"} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c256 = arith.constant 256 : index
    %n = memref.dim %x, %c0 : memref<?xf32>
    %blocks = arith.ceildivsi %n, %c256 : index
    gpu.launch_func @m::@k blocks in (%blocks, %c1, %c1) threads in (%c256, %c1, %c1) args(%x : memref<?xf32>, %n : index)
    gpu.launch_func @m::@counted blocks in (%blocks, %c1, %c1) threads in (%c256, %c1, %c1) args(%x : memref<?xf32>, %count : index)
    return
  }
}
