// RUN: exits 1 gangplank run %s --check --device cpu 2>&1 | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c65536 = arith.constant 65536 : index
  %a = memref.alloc() : memref<4xindex>

  // Each of these wraps around to a subscript that is in bounds.
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %row = arith.muli %i, %c65536 : index
    // CHECK: error: `index` overflow: iteration [1] computes 65536 * 65536, which doesn't fit 32 signed bits
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    %start = arith.muli %row, %c65536 : index
    %at = arith.addi %start, %i : index
    memref.store %i, %a[%at] : memref<4xindex>
  }
  affine.for %i = 0 to 5 step 4 {
    // CHECK: error: `index` overflow: the host computes 4 * 1073741824
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    %v = affine.load %a[%i * 1073741824] : memref<4xindex>
  }
  %wide = arith.constant 4294967297 : i64
  // CHECK: error: `index` overflow: the host computes 4294967297
  // CHECK-NEXT: .mlir:[[@LINE+1]]:
  %count = arith.index_cast %wide : i64 to index
  scf.for %i = %c0 to %count step %c1 {
  }

  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %most = arith.constant 2147483645 : i32
    %v = arith.index_cast %t : index to i32
    %wrapped = arith.addi %most, %v : i32
    // CHECK: error: `i32` overflow: thread [3, 0, 0] of block [0, 0, 0] computes 2147483645 + 3
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    %promised = arith.addi %most, %v overflow<nsw> : i32
    gpu.terminator
  }

  // A hash may wrap around.
  %prime = arith.constant 16777619 : index
  // CHECK: warning: `index` overflow: the host computes 65536 * 16777619
  // CHECK-NEXT: .mlir:[[@LINE+1]]:
  %hash = index.mul %c65536, %prime
  %bucket = index.remu %hash, %c4
  memref.store %hash, %a[%bucket] : memref<4xindex>
  return
}
}
