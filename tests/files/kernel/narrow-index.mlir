// RUN: gangplank opt %s --split-input-file --flatten-memrefs --canonicalize --narrow-index | FileCheck %s

// An index that only addresses memory needs neither a guard nor 64 bits.
// CHECK-LABEL: gpu.func @address(
// CHECK-NOT: gangplank.guard
// CHECK-NOT: i64
// CHECK: gpu.return
gpu.module @addresses {
  gpu.func @address(%m: memref<?x?xf32>, %row: index, %x: f32) kernel {
    %i = gpu.global_id x
    %j = arith.muli %i, %row : index
    memref.store %x, %m[%row, %j] : memref<?x?xf32>
    gpu.return
  }
}

// -----

// One that is compared fits for most launches.
// CHECK-LABEL: gpu.func @compare_narrow(
// CHECK-SAME: within(argument(1), -2147483648, 2147483647)
// CHECK-NOT: i64
// CHECK-LABEL: gpu.func @compare(
// CHECK-NOT: gangplank.guard
// CHECK: arith.cmpi slt, {{.*}} : i64
gpu.module @comparisons {
  gpu.func @compare(%m: memref<?xf32>, %n: index, %x: f32) kernel {
    %i = gpu.thread_id x
    %inside = arith.cmpi slt, %i, %n : index
    scf.if %inside {
      memref.store %x, %m[%i] : memref<?xf32>
    }
    gpu.return
  }
}

// -----

// With a 32-bit index there is nothing to decide.
// CHECK-NOT: @declared_narrow
// CHECK: gpu.func @declared(
// CHECK-NOT: i64
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  gpu.module @layout {
    gpu.func @declared(%m: memref<?xindex>, %n: index) kernel {
      %i = gpu.thread_id x
      %q = arith.divsi %n, %i : index
      memref.store %q, %m[%i] : memref<?xindex>
      gpu.return
    }
  }
}
