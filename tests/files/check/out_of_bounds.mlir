// RUN: exits 1 gangplank run %s --check --entry loop 2>&1 | FileCheck %s --check-prefix=LOOP
// RUN: exits 1 gangplank run %s --check --entry tile 2>&1 | FileCheck %s --check-prefix=TILE
// RUN: exits 1 gangplank run %s --check --entry section 2>&1 | FileCheck %s --check-prefix=SECTION
// RUN: exits 1 gangplank run %s --check --entry unguarded --grid 2 --block 4 --input 6:0 2>&1 | FileCheck %s --check-prefix=KERNEL

module attributes {gpu.container_module} {
// The element is in the allocation, but not in its row.
func.func @loop() {
  %a = memref.alloc() : memref<4x4xindex>
  scf.forall (%i, %j) in (2, 5) {
    // LOOP: error: index [0, 4] is out of bounds for a memref of sizes [4, 4] (iteration [0, 4])
    // LOOP-NEXT: .mlir:[[@LINE+1]]:
    memref.store %i, %a[%i, %j] : memref<4x4xindex>
  }
  return
}

func.func @tile() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1)
      workgroup(%tile : memref<4xindex, #gpu.address_space<workgroup>>) {
    %left = arith.subi %t, %c1 : index
    // TILE: error: index [-1] is out of bounds for a memref of sizes [4] (thread [0, 0, 0] of block [0, 0, 0])
    // TILE-NEXT: .mlir:[[@LINE+1]]:
    %v = memref.load %tile[%left] : memref<4xindex, #gpu.address_space<workgroup>>
    gpu.terminator
  }
  return
}

// The section starts inside the 16 bytes that its copy is aligned to.
func.func @section() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1 : i32
  %a = memref.alloc() : memref<8xi32>
  %bounds = acc.bounds lowerbound(%c2 : index) extent(%c4 : index)
  %part = acc.create varPtr(%a : memref<8xi32>) bounds(%bounds) -> memref<8xi32> {name = "a"}
  acc.serial dataOperands(%part : memref<8xi32>) {
    // SECTION: error: the device writes element [1], which is out of bounds for the section that is on the device
    // SECTION-NEXT: .mlir:[[@LINE+1]]:
    memref.store %one, %part[%c1] : memref<8xi32>
    acc.yield
  }
  acc.delete accPtr(%part : memref<8xi32>) bounds(%bounds) {dataClause = #acc<data_clause acc_create>, name = "a"}
  return
}

gpu.module @kernels {
  gpu.func @unguarded(%x: memref<?xf32>) kernel {
    %i = gpu.global_id x
    // KERNEL: error: index [6] is out of bounds for a memref of sizes [6] (thread [2, 0, 0] of block [1, 0, 0])
    // KERNEL-NEXT: .mlir:[[@LINE+1]]:
    %v = memref.load %x[%i] : memref<?xf32>
    gpu.return
  }
}
}
