// RUN: gangplank opt %s --split-input-file --form-compute-regions --outline-offloads --simplify-offloads \
// RUN:   --collapse-parallel-loops --discard-overwritten --fuse-nests --promote-accumulators | FileCheck %s

// The sum stays in a register unless the arguments overlap or the loop is empty.
// CHECK-LABEL: func.func private @accumulate_offload
// CHECK: gangplank.overlap
// CHECK: scf.if
// CHECK: %[[FIRST:.*]] = memref.load
// CHECK-NEXT: %[[LAST:.*]] = scf.for {{.*}} = %[[FIRST]])
// CHECK-NOT: memref.store
// CHECK: scf.yield
// CHECK: memref.store %[[LAST]]
// CHECK: gangplank.fallback
func.func @accumulate(%a: memref<?x?xf32>, %y: memref<?xf32>, %m: index, %n: index) {
  affine.parallel (%i) = (0) to (symbol(%m)) {
    affine.for %k = 0 to %n {
      %aik = affine.load %a[%i, %k] : memref<?x?xf32>
      %before = affine.load %y[%i] : memref<?xf32>
      %after = arith.addf %before, %aik : f32
      affine.store %after, %y[%i] : memref<?xf32>
    }
  }
  return
}

// -----

// The loop may get to the element that it updates.
// CHECK-LABEL: func.func private @in_place_offload
// CHECK-NOT: iter_args
// CHECK-LABEL: func.func @in_place(
func.func @in_place(%a: memref<?x?xf32>, %m: index, %n: index) {
  affine.parallel (%i) = (0) to (symbol(%m)) {
    affine.for %k = 0 to %n {
      %aik = affine.load %a[%i, %k] : memref<?x?xf32>
      %before = affine.load %a[%i, 3] : memref<?x?xf32>
      %after = arith.addf %before, %aik : f32
      affine.store %after, %a[%i, 3] : memref<?x?xf32>
    }
  }
  return
}

// -----

// CHECK-LABEL: func.func private @fill_and_double_offload
// CHECK: gangplank.discard
// CHECK: scf.parallel
// CHECK-NOT: scf.parallel
// CHECK-LABEL: func.func @fill_and_double(
func.func @fill_and_double(%a: memref<512xf32>, %x: f32) {
  affine.parallel (%i) = (0) to (512) {
    affine.store %x, %a[%i] : memref<512xf32>
  }
  affine.parallel (%i) = (0) to (512) {
    %once = affine.load %a[%i] : memref<512xf32>
    %twice = arith.addf %once, %once : f32
    affine.store %twice, %a[%i] : memref<512xf32>
  }
  return
}

// -----

// The second loop reads what another iteration of the first wrote, and neither fills its buffer.
// CHECK-LABEL: func.func private @shifted_offload
// CHECK-NOT: gangplank.discard
// CHECK-COUNT-2: scf.parallel
// CHECK-NOT: scf.parallel
// CHECK-LABEL: func.func @shifted(
func.func @shifted(%a: memref<512xf32>, %b: memref<512xf32>, %x: f32) {
  affine.parallel (%i) = (0) to (511) {
    affine.store %x, %a[%i] : memref<512xf32>
  }
  affine.parallel (%i) = (0) to (511) {
    %next = affine.load %a[%i + 1] : memref<512xf32>
    affine.store %next, %b[%i] : memref<512xf32>
  }
  return
}

// -----

// Only the device needs the sum.
// CHECK-LABEL: func.func @normalize(
// CHECK-NOT: arith.divf
// CHECK: call @normalize_offload({{.*}}) -> ()
func.func @normalize(%a: memref<512xf32>, %total: f32) {
  %sum = affine.parallel (%i) = (0) to (512) reduce ("addf") -> f32 {
    %ai = affine.load %a[%i] : memref<512xf32>
    affine.yield %ai : f32
  }
  %scale = arith.divf %total, %sum : f32
  affine.parallel (%i) = (0) to (512) {
    %ai = affine.load %a[%i] : memref<512xf32>
    %scaled = arith.mulf %ai, %scale : f32
    affine.store %scaled, %a[%i] : memref<512xf32>
  }
  return
}
