// RUN: exits 1 gangplank run %s --check --device cpu 2>&1 | FileCheck %s --implicit-check-not=error:

acc.private.recipe @private_f32 : memref<f32> init {
^bb0(%original: memref<f32>):
  %copy = memref.alloca() : memref<f32>
  acc.yield %copy : memref<f32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %one = arith.constant 1.0 : f32
  %a = memref.alloc() : memref<8xf32>
  %b = memref.alloc() : memref<8xf32>
  scf.for %i = %c0 to %c7 step %c1 {
    memref.store %one, %a[%i] : memref<8xf32>
  }

  // Copying what was never written is fine, and reading the copy is not.
  memref.copy %a, %b : memref<8xf32> to memref<8xf32>
  // CHECK: error: uninitialized read: the host reads element [7], which nothing has written
  // CHECK-NEXT: .mlir:[[@LINE+3]]:
  // CHECK: note: it was copied from this memory
  // CHECK-NEXT: .mlir:[[@LINE-11]]:
  %last = memref.load %b[%c7] : memref<8xf32>

  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    // CHECK: error: uninitialized read: iteration [7] reads element [7]
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    %v = memref.load %a[%i] : memref<8xf32>
    memref.store %v, %b[%i] : memref<8xf32>
  }

  // Only the first block fills its tile.
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c8, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1)
      workgroup(%tile : memref<1xf32, #gpu.address_space<workgroup>>) {
    %is_first = arith.cmpi eq, %bx, %c0 : index
    scf.if %is_first {
      memref.store %one, %tile[%t] : memref<1xf32, #gpu.address_space<workgroup>>
    }
    // CHECK: error: uninitialized read: thread [0, 0, 0] of block [1, 0, 0] reads element [0]
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    %v = memref.load %tile[%t] : memref<1xf32, #gpu.address_space<workgroup>>
    gpu.terminator
  }

  %total = gpu.alloc() : memref<1xf32>
  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    // CHECK: error: uninitialized read: iteration [0] reads element [0]
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    %old = memref.atomic_rmw addf %one, %total[%c0] : (f32, memref<1xf32>) -> f32
  }

  // `create` where `copyin` is needed.
  %created = acc.create varPtr(%b : memref<8xf32>) -> memref<8xf32> {name = "b"}
  acc.serial dataOperands(%created : memref<8xf32>) {
    // CHECK: error: uninitialized read: the device reads element [1]
    // CHECK-NEXT: .mlir:[[@LINE+3]]:
    // CHECK: note: this clause makes room on the device, but copies nothing
    // CHECK-NEXT: .mlir:[[@LINE-5]]:
    %v = memref.load %created[%c1] : memref<8xf32>
    acc.yield
  }
  acc.delete accPtr(%created : memref<8xf32>) {dataClause = #acc<data_clause acc_create>, name = "b"}

  // `private` where `firstprivate` is needed.
  %scale = memref.alloca() : memref<f32>
  memref.store %one, %scale[] : memref<f32>
  %own = acc.private varPtr(%scale : memref<f32>) recipe(@private_f32) -> memref<f32> {name = "scale"}
  acc.parallel private(%own : memref<f32>) {
    // CHECK: error: uninitialized read: the device reads a scalar
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    %v = memref.load %own[] : memref<f32>
    memref.store %v, %b[%c0] : memref<8xf32>
    acc.yield
  }

  // A scalar that is implicitly `firstprivate` needs no value, until its copy is read.
  %temporary = memref.alloca() : memref<f32>
  acc.serial {
    memref.store %one, %temporary[] : memref<f32>
    %v = memref.load %temporary[] : memref<f32>
    memref.store %v, %b[%c0] : memref<8xf32>
    acc.yield
  }
  acc.serial {
    // CHECK: error: uninitialized read: the device reads a scalar
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    %v = memref.load %temporary[] : memref<f32>
    %w = arith.addf %v, %one : f32
    memref.store %w, %temporary[] : memref<f32>
    acc.yield
  }
  return
}
