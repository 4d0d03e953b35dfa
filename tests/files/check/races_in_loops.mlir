// RUN: exits 1 gangplank run %s --check --device cpu 2>&1 | FileCheck %s --implicit-check-not=error:

func.func @shift(%from: memref<?xindex>, %to: memref<?xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    %next = arith.addi %i, %c1 : index
    %v = memref.load %from[%next] : memref<?xindex>
    // Only when the arguments are one array.
    // CHECK: error: data race: iteration [1] writes element [1], which iteration [0] reads
    // CHECK-NEXT: .mlir:[[@LINE+3]]:
    // CHECK: note: this loop is parallel, but its iterations are not independent
    // CHECK-NEXT: .mlir:[[@LINE-7]]:
    memref.store %v, %to[%i] : memref<?xindex>
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  %a = memref.alloc(%c64) : memref<?xindex>
  %b = memref.alloc(%c64) : memref<?xindex>
  scf.parallel (%i) = (%c0) to (%c64) step (%c1) {
    memref.store %i, %a[%i] : memref<?xindex>
    memref.store %i, %b[%i] : memref<?xindex>
  }
  func.call @shift(%a, %b) : (memref<?xindex>, memref<?xindex>) -> ()
  func.call @shift(%a, %a) : (memref<?xindex>, memref<?xindex>) -> ()

  scf.forall (%i, %j) in (4, 3) {
    // CHECK: error: data race: iteration [0, 1] writes element [0], which iteration [0, 0] writes
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    memref.store %j, %a[%i] : memref<?xindex>
  }

  affine.parallel (%i) = (0) to (8) {
    // CHECK: error: data race: iteration [5] reads element [5], which iteration [0] writes
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    %v = affine.load %a[%i] : memref<?xindex>
    affine.store %v, %a[%i + 5] : memref<?xindex>
  }

  // The outer loop is independent, and the inner one is not.
  scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
    scf.parallel (%j) = (%c0) to (%c8) step (%c1) {
      // CHECK: error: data race: iteration [1] in iteration [0] reads element [0], which iteration [0] in iteration [0] writes
      // CHECK-NEXT: .mlir:[[@LINE+3]]:
      // CHECK: note: this loop is parallel
      // CHECK-NEXT: .mlir:[[@LINE-4]]:
      %sum = memref.load %a[%i] : memref<?xindex>
      %more = arith.addi %sum, %c1 : index
      // CHECK: error: data race: iteration [1] in iteration [0] writes element [0]
      // CHECK-NEXT: .mlir:[[@LINE+1]]:
      memref.store %more, %a[%i] : memref<?xindex>
    }
  }

  // Scratch that should belong to each iteration.
  %scratch = memref.alloc() : memref<2xindex>
  scf.parallel (%i) = (%c0) to (%c8) step (%c2) {
    %pair = memref.subview %b[%i] [2] [1] : memref<?xindex> to memref<2xindex, strided<[1], offset: ?>>
    // CHECK: error: data race: iteration [1] writes bytes 0 to 16, which iteration [0] writes
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    memref.copy %pair, %scratch : memref<2xindex, strided<[1], offset: ?>> to memref<2xindex>
  }

  acc.parallel {
    acc.loop gang vector control(%i : index) = (%c1 : index) to (%c8 : index) step (%c1 : index) {
      %before = arith.subi %i, %c1 : index
      // CHECK: error: data race: iteration [1] reads element [1], which iteration [0] writes
      // CHECK-NEXT: .mlir:[[@LINE+3]]:
      // CHECK: note: this loop is parallel
      // CHECK-NEXT: .mlir:[[@LINE-5]]:
      %v = memref.load %a[%before] : memref<?xindex>
      memref.store %v, %a[%i] : memref<?xindex>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }

  // The same is right in order.
  acc.parallel {
    acc.loop control(%i : index) = (%c1 : index) to (%c8 : index) step (%c1 : index) {
      %before = arith.subi %i, %c1 : index
      %v = memref.load %a[%before] : memref<?xindex>
      memref.store %v, %a[%i] : memref<?xindex>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.yield
  }
  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    memref.store %i, %a[%c0] : memref<?xindex>
  } {acc.par_dims = #acc<par_dims[sequential]>}
  return
}
