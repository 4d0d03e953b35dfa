// RUN: exits 1 gangplank run %s --check --device cpu 2>&1 | FileCheck %s --implicit-check-not=error:

module attributes {gpu.container_module} {
gpu.module @kernels {
  gpu.func @guarded() kernel {
    %c5 = arith.constant 5 : index
    %t = gpu.thread_id x
    %works = arith.cmpi ult, %t, %c5 : index
    scf.if %works {
      // CHECK: error: barrier in divergent flow: thread [0, 0, 0] of block [0, 0, 0] waits here, but thread [5, 0, 0] of block [0, 0, 0] has ended without it; only 5 of 8 threads reach it
      // CHECK-NEXT: .mlir:[[@LINE+1]]:
      gpu.barrier
    }
    gpu.return
  }

  gpu.func @ragged_loop() kernel {
    %c8 = arith.constant 8 : index
    %c11 = arith.constant 11 : index
    %t = gpu.thread_id x
    scf.for %i = %t to %c11 step %c8 {
      // CHECK: error: barrier in divergent flow: {{.*}} thread [3, 0, 0] of block [0, 0, 0] has ended without it
      // CHECK-NEXT: .mlir:[[@LINE+1]]:
      gpu.barrier
    }
    gpu.return
  }

  gpu.func @early_return() kernel {
    %c0 = arith.constant 0 : index
    %one = arith.constant 1 : i32
    %t = gpu.thread_id x
    %is_idle = arith.cmpi eq, %t, %c0 : index
    cf.cond_br %is_idle, ^done, ^work
  ^work:
    // CHECK: error: barrier in divergent flow: thread [1, 0, 0] of block [0, 0, 0] waits here, but thread [0, 0, 0]
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    %sum = gpu.all_reduce add %one uniform {} : (i32) -> i32
    cf.br ^done
  ^done:
    gpu.return
  }

  // Every thread passes it once.
  gpu.func @in_turns() kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %t = gpu.thread_id x
    %turn = arith.remui %t, %c2 : index
    scf.for %i = %c0 to %c2 step %c1 {
      %is_due = arith.cmpi eq, %i, %turn : index
      scf.if %is_due {
        // CHECK: error: barrier in divergent flow: {{.*}} thread [1, 0, 0] of block [0, 0, 0] reaches it in another iteration
        // CHECK-NEXT: .mlir:[[@LINE+1]]:
        gpu.barrier
      }
    }
    gpu.return
  }

  func.func @wait() {
    // CHECK: error: barrier in divergent flow: {{.*}} thread [4, 0, 0] of block [0, 0, 0] reaches it through another call
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    gpu.barrier
    return
  }

  gpu.func @two_calls() kernel {
    %c4 = arith.constant 4 : index
    %t = gpu.thread_id x
    %is_low = arith.cmpi ult, %t, %c4 : index
    scf.if %is_low {
      func.call @wait() : () -> ()
    } else {
      func.call @wait() : () -> ()
    }
    gpu.return
  }

  // Blocks may differ.
  gpu.func @by_block() kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %b = gpu.block_id x
    scf.for %i = %c0 to %b step %c1 {
      gpu.barrier
    }
    gpu.return
  }

  gpu.func @two_barriers() kernel {
    %c4 = arith.constant 4 : index
    %t = gpu.thread_id x
    %is_low = arith.cmpi ult, %t, %c4 : index
    scf.if %is_low {
      // CHECK: error: barrier in divergent flow: of 8 threads, 4 wait here and 4 at other barriers (thread [0, 0, 0] of block [0, 0, 0])
      // CHECK-NEXT: .mlir:[[@LINE+1]]:
      gpu.barrier
    } else {
      gpu.barrier
    }
    gpu.return
  }
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  gpu.launch_func @kernels::@guarded blocks in (%c8, %c1, %c1) threads in (%c8, %c1, %c1)
  gpu.launch_func @kernels::@ragged_loop blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
  gpu.launch_func @kernels::@early_return blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
  gpu.launch_func @kernels::@in_turns blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
  gpu.launch_func @kernels::@two_calls blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
  gpu.launch_func @kernels::@by_block blocks in (%c8, %c1, %c1) threads in (%c8, %c1, %c1)
  gpu.launch_func @kernels::@two_barriers blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
  return
}
}
