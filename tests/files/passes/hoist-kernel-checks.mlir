// RUN: gangplank opt %s --check-bounds --hoist-kernel-checks | FileCheck %s
// RUN: gangplank opt %s --check-bounds --hoist-kernel-checks --check-kernel-bounds | FileCheck %s --check-prefix=VARIANTS

// VARIANTS-NOT: @fill_in_bounds
// VARIANTS-NOT: @clamp_in_bounds
// VARIANTS-NOT: gangplank.settled
// VARIANTS: @some_in_bounds
// VARIANTS-NOT: gangplank.settled
module attributes {gpu.container_module} {
  gpu.module @kernels {
    // CHECK-LABEL: gpu.func @fill(
    // CHECK-SAME: gangplank.checks = {{.*}}"add(block(0), -1)"
    // CHECK: memref.store {{.*}} {gangplank.settled}
    gpu.func @fill(%y: memref<?xf32>, %v: f32) kernel {
      %i = gpu.thread_id x
      memref.store %v, %y[%i] : memref<?xf32>
      gpu.return
    }

    // The store may not run, but it stays within what the load needs.
    // CHECK-LABEL: gpu.func @clamp(
    // CHECK: memref.load {{.*}} {gangplank.settled}
    // CHECK: memref.store {{.*}} {gangplank.settled}
    gpu.func @clamp(%y: memref<?xf32>, %v: f32) kernel {
      %i = gpu.global_id x
      %x = memref.load %y[%i] : memref<?xf32>
      %is_large = arith.cmpf ogt, %x, %v : f32
      scf.if %is_large {
        memref.store %v, %y[%i] : memref<?xf32>
      }
      gpu.return
    }

    // A shorter %z may be right.
    // CHECK-LABEL: gpu.func @some(
    // CHECK: memref.load {{.*}} {gangplank.settled}
    // CHECK-NOT: gangplank.settled
    gpu.func @some(%y: memref<?xf32>, %z: memref<?xf32>, %v: f32) kernel {
      %i = gpu.global_id x
      %x = memref.load %y[%i] : memref<?xf32>
      %is_large = arith.cmpf ogt, %x, %v : f32
      scf.if %is_large {
        memref.store %v, %z[%i] : memref<?xf32>
      }
      gpu.return
    }

    // No thread has the greatest global id and the least id in its block.
    // CHECK-LABEL: gpu.func @first_of_block(
    // CHECK-NOT: gangplank.checks
    // CHECK-NOT: gangplank.settled
    gpu.func @first_of_block(%y: memref<?xf32>, %v: f32) kernel {
      %global = gpu.global_id x
      %own = gpu.thread_id x
      %i = arith.subi %global, %own : index
      memref.store %v, %y[%i] : memref<?xf32>
      gpu.return
    }

    // CHECK-LABEL: gpu.func @returns_early(
    // CHECK-NOT: gangplank.checks
    // CHECK-NOT: gangplank.settled
    gpu.func @returns_early(%y: memref<?xf32>, %v: f32, %n: index) kernel {
      %i = gpu.global_id x
      %is_inside = arith.cmpi slt, %i, %n : index
      cf.cond_br %is_inside, ^work, ^done
    ^work:
      memref.store %v, %y[%i] : memref<?xf32>
      gpu.return
    ^done:
      gpu.return
    }
  }
}
