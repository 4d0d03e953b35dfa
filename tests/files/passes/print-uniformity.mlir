// RUN: gangplank opt %s --print-uniformity | FileCheck %s

gpu.module @kernels {
  // CHECK-LABEL: @data_dependence
  gpu.func @data_dependence(%a: memref<?xindex>) kernel {
    %c2 = arith.constant 2 : index
    // CHECK:      gpu.thread_id x {result = "divergent"}
    // CHECK-NEXT: gpu.block_dim x {result = "uniform"}
    // CHECK-NEXT: arith.divui {{.*}} {result = "uniform"}
    // CHECK-NEXT: arith.cmpi {{.*}} {result = "divergent"}
    %thread = gpu.thread_id x
    %width = gpu.block_dim x
    %half = arith.divui %width, %c2 : index
    %is_low = arith.cmpi ult, %thread, %half : index
    // CHECK:      memref.load {{.*}} {result = "uniform"}
    // CHECK-NEXT: } {control = "divergent"}
    scf.if %is_low {
      %same = memref.load %a[%half] : memref<?xindex>
    }
    gpu.return
  }

  // The sum has only uniform terms, but the threads add different numbers of them.
  // CHECK-LABEL: @sync_dependence
  gpu.func @sync_dependence(%n: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %thread = gpu.thread_id x
    // CHECK: } {control = "divergent", result = "divergent"}
    %sum = scf.for %i = %c0 to %thread step %c1 iter_args(%so_far = %c0) -> (index) {
      %next = arith.addi %so_far, %c1 : index
      scf.yield %next : index
    }
    // CHECK: } {control = "uniform", result = "divergent"}
    %last = scf.for %i = %c0 to %n step %c1 iter_args(%before = %c0) -> (index) {
      scf.yield %sum : index
    }
    // CHECK: gpu.all_reduce
    // CHECK: {result = "uniform"}
    %word = arith.index_cast %last : index to i32
    %most = gpu.all_reduce maxsi %word {} : (i32) -> (i32)
    gpu.return
  }
}

// Only a loop over threads makes them differ, and its reduction brings them together again.
// CHECK-LABEL: @region
func.func @region(%a: memref<?xindex>, %n: index) {
  acc.compute_region ins(%buffer = %a, %size = %n) : (memref<?xindex>, index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.parallel (%i) = (%c0) to (%size) step (%c1) {
      // CHECK: memref.load {{.*}} {result = "uniform"}
      %length = memref.load %buffer[%i] : memref<?xindex>
      %sum = scf.parallel (%j) = (%c0) to (%length) step (%c1) init (%c0) -> index {
        // CHECK: arith.muli {{.*}} {result = "uniform"}
        // CHECK: arith.addi {{.*}} {result = "divergent"}
        %start = arith.muli %i, %size : index
        %at = arith.addi %start, %j : index
        // A thread that is predicated off doesn't load.
        // CHECK: memref.load {{.*}} {result = "divergent"}
        %first = memref.load %buffer[%c0] : memref<?xindex>
        scf.reduce(%at : index) {
        ^bb0(%lhs: index, %rhs: index):
          %both = arith.addi %lhs, %rhs : index
          scf.reduce.return %both : index
        }
      // CHECK: par_dims[thread_x]>, result = "uniform"}
      } {acc.par_dims = #acc<par_dims[thread_x]>}
    } {acc.par_dims = #acc<par_dims[block_x]>}
    acc.yield
  }
  return
}
