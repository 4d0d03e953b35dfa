// RUN: exits 1 gangplank run %s --check --device cpu 2>&1 | FileCheck %s --implicit-check-not=error:

func.func private @omp_get_thread_num() -> i32

func.func @main() {
  %zero = arith.constant 0 : i32
  %a = memref.alloc() : memref<64xi32>
  gpu.memset %a, %zero : memref<64xi32>, i32
  %map = omp.map.info var_ptr(%a : memref<64xi32>, tensor<64xi32>) map_clauses(tofrom) capture(ByRef) -> memref<64xi32> {name = "a"}

  // A histogram without an atomic.
  omp.target map_entries(%map -> %bins : memref<64xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c64 = arith.constant 64 : index
    %one = arith.constant 1 : i32
    omp.parallel {
      omp.wsloop {
        omp.loop_nest (%i) : index = (%c0) to (%c64) step (%c1) {
          %bin = arith.remui %i, %c8 : index
          // CHECK: error: data race: iteration [8] reads element [0], which iteration [0] writes
          // CHECK-NEXT: .mlir:[[@LINE+1]]:
          %old = memref.load %bins[%bin] : memref<64xi32>
          %new = arith.addi %old, %one : i32
          // CHECK: error: data race: iteration [8] writes element [0], which iteration [0] writes
          // CHECK-NEXT: .mlir:[[@LINE+1]]:
          memref.store %new, %bins[%bin] : memref<64xi32>
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }

  // The first loop is waited for, and the second is not.
  omp.target map_entries(%map -> %x : memref<64xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    omp.parallel {
      %id = func.call @omp_get_thread_num() : () -> i32
      omp.wsloop {
        omp.loop_nest (%i) : index = (%c0) to (%c8) step (%c1) {
          memref.store %id, %x[%i] : memref<64xi32>
          omp.yield
        }
      }
      %waited = memref.load %x[%c0] : memref<64xi32>
      omp.barrier
      omp.wsloop nowait {
        omp.loop_nest (%i) : index = (%c0) to (%c8) step (%c1) {
          memref.store %id, %x[%i] : memref<64xi32>
          omp.yield
        }
      }
      // CHECK: error: data race: thread [1, 0, 0] of block [0, 0, 0] reads element [0], which thread [0, 0, 0] of block [0, 0, 0] writes
      // CHECK-NEXT: .mlir:[[@LINE+1]]:
      %early = memref.load %x[%c0] : memref<64xi32>
      omp.terminator
    }
    omp.terminator
  }
  return
}
