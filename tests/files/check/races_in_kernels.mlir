// RUN: exits 1 gangplank run %s --check --device cpu 2>&1 | FileCheck %s --implicit-check-not=error:

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %a = memref.alloc() : memref<128xi32>
  gpu.memset %a, %zero : memref<128xi32>, i32

  // No barrier between filling a tile and reading another thread's part.
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1)
      workgroup(%tile : memref<64xi32, #gpu.address_space<workgroup>>) {
    %v = arith.index_cast %t : index to i32
    memref.store %v, %tile[%t] : memref<64xi32, #gpu.address_space<workgroup>>
    %half = arith.divui %t, %c2 : index
    // CHECK: error: data race: thread [1, 0, 0] of block [0, 0, 0] reads element [0] of workgroup memory, which thread [0, 0, 0] of block [0, 0, 0] writes
    // CHECK-NEXT: .mlir:[[@LINE+3]]:
    // CHECK: note: thread [0, 0, 0] of block [0, 0, 0] writes it here
    // CHECK-NEXT: .mlir:[[@LINE-5]]:
    %w = memref.load %tile[%half] : memref<64xi32, #gpu.address_space<workgroup>>
    memref.store %w, %a[%t] : memref<128xi32>
    gpu.terminator
  }

  // The first barrier is there, but not the one before the tile is filled again.
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1)
      workgroup(%tile : memref<64xi32, #gpu.address_space<workgroup>>) {
    scf.for %k = %c0 to %c2 step %c1 {
      %v = arith.index_cast %k : index to i32
      memref.store %v, %tile[%t] : memref<64xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      %mirror = arith.subi %c63, %t : index
      // CHECK: error: data race: thread [32, 0, 0] of block [0, 0, 0] reads element [31] of workgroup memory, which thread [31, 0, 0]
      // CHECK-NEXT: .mlir:[[@LINE+1]]:
      %w = memref.load %tile[%mirror] : memref<64xi32, #gpu.address_space<workgroup>>
      memref.store %w, %a[%t] : memref<128xi32>
    }
    gpu.terminator
  }

  // A barrier doesn't order blocks.
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %v = arith.index_cast %b : index to i32
    memref.store %v, %a[%b] : memref<128xi32>
    gpu.barrier
    // CHECK: error: data race: thread [0, 0, 0] of block [1, 0, 0] reads element [0], which thread [0, 0, 0] of block [0, 0, 0] writes
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    %w = memref.load %a[%c0] : memref<128xi32>
    gpu.terminator
  }

  // An atomic is no help to a plain read.
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    // CHECK: error: data race: thread [1, 0, 0] of block [0, 0, 0] reads element [1], which thread [0, 0, 0] of block [0, 0, 0] atomically updates
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    %w = memref.load %a[%c1] : memref<128xi32>
    %old = memref.atomic_rmw addi %one, %a[%c1] : (i32, memref<128xi32>) -> i32
    gpu.terminator
  }

  // Vectors that overlap.
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %v = arith.index_cast %t : index to i32
    %lanes = vector.broadcast %v : i32 to vector<4xi32>
    %at = arith.muli %t, %c2 : index
    // CHECK: error: data race: thread [1, 0, 0] of block [0, 0, 0] writes element [2], which thread [0, 0, 0] of block [0, 0, 0] writes
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    vector.store %lanes, %a[%at] : memref<128xi32>, vector<4xi32>
    gpu.terminator
  }

  // A shuffle orders no memory, although all lanes have read by then.
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %w = memref.load %a[%c63] : memref<128xi32>
    %sum = gpu.subgroup_reduce add %w : (i32) -> i32
    %is_first = arith.cmpi eq, %t, %c0 : index
    scf.if %is_first {
      // CHECK: error: data race: thread [0, 0, 0] of block [0, 0, 0] writes element [63], which thread [1, 0, 0] of block [0, 0, 0] reads
      // CHECK-NEXT: .mlir:[[@LINE+1]]:
      memref.store %sum, %a[%c63] : memref<128xi32>
    }
    gpu.terminator
  }

  // No races: writers that agree, atomics, and global memory across a barrier.
  gpu.launch blocks(%b, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c2, %sy = %c2, %sz = %c1) {
    memref.store %one, %a[%c64] : memref<128xi32>
    %old = memref.atomic_rmw addi %one, %a[%c1] : (i32, memref<128xi32>) -> i32
    gpu.barrier
    %w = memref.load %a[%c1] : memref<128xi32>
    gpu.terminator
  }
  return
}
