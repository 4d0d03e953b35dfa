// RUN: gangplank opt %s --form-compute-regions --outline-offloads --simplify-offloads \
// RUN:   --estimate-work | FileCheck %s

// CHECK: @scale_offload({{.*}} bytes = #gangplank.expr<"8000">, operations = [#gangplank.expr<"1000">, #gangplank.expr<"0">]
func.func @scale(%x: memref<1000xf32>, %a: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1000 = arith.constant 1000 : index
  scf.parallel (%i) = (%c0) to (%c1000) step (%c1) {
    %old = memref.load %x[%i] : memref<1000xf32>
    %new = arith.mulf %old, %a : f32
    memref.store %new, %x[%i] : memref<1000xf32>
  }
  return
}

// Neighbours share what they read: 12 elements come in, and 10 go out.
// CHECK: @stencil_offload({{.*}} bytes = #gangplank.expr<"176">, operations = [#gangplank.expr<"0">, #gangplank.expr<"10">]
func.func @stencil(%x: memref<1000xf64>, %y: memref<1000xf64>) {
  affine.parallel (%i) = (1) to (11) {
    %left = affine.load %x[%i - 1] : memref<1000xf64>
    %right = affine.load %x[%i + 1] : memref<1000xf64>
    %sum = arith.addf %left, %right : f64
    affine.store %sum, %y[%i] : memref<1000xf64>
  }
  return
}

// Two columns are far apart, and what lies between them doesn't count.
// CHECK: @edges_offload({{.*}} bytes = #gangplank.expr<"800">
func.func @edges(%x: memref<100x100xf32>, %v: f32) {
  affine.parallel (%i) = (0) to (100) {
    affine.store %v, %x[%i, 0] : memref<100x100xf32>
    affine.store %v, %x[%i, 99] : memref<100x100xf32>
  }
  return
}

// A triangle has 0 + 1 + ... + 100 iterations, each of two operations.
// CHECK: @triangle_offload({{.*}} operations = [#gangplank.expr<"10100">
func.func @triangle(%x: memref<101xf32>, %a: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c101 = arith.constant 101 : index
  scf.parallel (%i) = (%c0) to (%c101) step (%c1) {
    %last = scf.for %j = %c0 to %i step %c1 iter_args(%value = %a) -> f32 {
      %next = math.fma %value, %a, %a : f32
      scf.yield %next : f32
    }
    memref.store %last, %x[%i] : memref<101xf32>
  }
  return
}

// The data says how long the inner loop is, so it may read all of %values, and nobody can count
// its operations.
// CHECK: @ragged_offload({{.*}} bytes = #gangplank.expr<"480">}]
func.func @ragged(%lengths: memref<10xi32>, %values: memref<100xf32>, %sums: memref<10xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  %zero = arith.constant 0.0 : f32
  scf.parallel (%i) = (%c0) to (%c10) step (%c1) {
    %length = memref.load %lengths[%i] : memref<10xi32>
    %end = arith.index_cast %length : i32 to index
    %total = scf.for %j = %c0 to %end step %c1 iter_args(%sum = %zero) -> f32 {
      %value = memref.load %values[%j] : memref<100xf32>
      %next = arith.addf %sum, %value : f32
      scf.yield %next : f32
    }
    memref.store %total, %sums[%i] : memref<10xf32>
  }
  return
}

// An explicit kernel does its work once for each of its 4 x 8 threads.
// CHECK: @explicit_offload({{.*}} bytes = #gangplank.expr<"128">, operations = [#gangplank.expr<"32">
func.func @explicit(%x: memref<4x8xf32>, %a: f32) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %id = arith.index_cast %tx : index to i32
    %float = arith.sitofp %id : i32 to f32
    %value = arith.mulf %float, %a : f32
    memref.store %value, %x[%bx, %tx] : memref<4x8xf32>
    gpu.terminator
  }
  return
}
