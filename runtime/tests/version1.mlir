// The source of version1.gpk, which every later release must run. That file is never made again:
//   gangplank compile version1.mlir --target desktop --target webgpu -o version1.gpk

func.func @saxpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %y, %c0 : memref<?xf32>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %xi = memref.load %x[%i] : memref<?xf32>
    %yi = memref.load %y[%i] : memref<?xf32>
    %product = arith.mulf %a, %xi : f32
    %sum = arith.addf %product, %yi : f32
    memref.store %sum, %y[%i] : memref<?xf32>
  }
  return
}

// Scratch buffers and a result.
func.func @sum(%x: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?xf32>
  %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
    %xi = memref.load %x[%i] : memref<?xf32>
    scf.reduce(%xi : f32) {
    ^bb0(%lhs: f32, %rhs: f32):
      %both = arith.addf %lhs, %rhs : f32
      scf.reduce.return %both : f32
    }
  }
  return %sum : f32
}

// Strides, and a sequential loop of any length.
!matrix = memref<?x?xi32, strided<[?, ?], offset: ?>>
func.func @row_sums(%matrix: !matrix, %sums: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %rows = memref.dim %matrix, %c0 : !matrix
  %columns = memref.dim %matrix, %c1 : !matrix
  scf.parallel (%i) = (%c0) to (%rows) step (%c1) {
    %sum = scf.for %j = %c0 to %columns step %c1 iter_args(%before = %zero) -> i32 {
      %value = memref.load %matrix[%i, %j] : !matrix
      %after = arith.addi %before, %value : i32
      scf.yield %after : i32
    }
    memref.store %sum, %sums[%i] : memref<?xi32>
  }
  return
}

// An explicit kernel with a fault, 64-bit parameters, and locks where there are no 64-bit atomics.
gpu.module @explicit {
  gpu.func @count(%amount: i64, %total: memref<i64>) kernel {
    %zero = arith.constant 0 : i64
    %is_positive = arith.cmpi sgt, %amount, %zero : i64
    cf.assert %is_positive, "the amount must be positive"
    %old = memref.atomic_rmw addi %amount, %total[] : (i64, memref<i64>) -> i64
    gpu.return
  }
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = arith.constant 1001 : index
  %two = arith.constant 2.0 : f32
  %x = memref.alloc(%n) : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %whole = arith.index_cast %i : index to i32
    %value = arith.sitofp %whole : i32 to f32
    memref.store %value, %x[%i] : memref<?xf32>
  }
  func.call @saxpy(%two, %x, %x) : (f32, memref<?xf32>, memref<?xf32>) -> ()
  %sum = func.call @sum(%x) : (memref<?xf32>) -> f32
  %whole = arith.fptosi %sum : f32 to i32
  vector.print %whole : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %value = memref.load %x[%tx] : memref<?xf32>
    gpu.printf "x[%lld] = %.1f\n", %tx, %value : index, f32
    gpu.terminator
  }
  memref.dealloc %x : memref<?xf32>
  return
}
