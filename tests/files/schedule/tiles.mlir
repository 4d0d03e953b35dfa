// RUN: gangplank opt %s --split-input-file --form-compute-regions --outline-offloads --simplify-offloads \
// RUN:   --promote-accumulators --balance-nests --assign-par-dims --tile-nests --privatize-histograms | FileCheck %s

// For a software driver, 16 x 16 sums share 32 wide loads in each step of 4.
// CHECK-LABEL: func.func private @product_offload
// CHECK: scf.for
// CHECK-COUNT-32: vector.load
// CHECK-NOT: .load
// CHECK: scf.yield
module attributes {dlti.target_system_spec = #dlti.target_system_spec<
    "GPU" = #dlti.target_device_spec<"class" = "cpu">>} {
  func.func @product(%a: memref<64x64xi32>, %b: memref<64x64xi32>, %c: memref<64x64xi32>) {
    affine.parallel (%i, %j) = (0, 0) to (64, 64) {
      affine.for %k = 0 to 64 {
        %aik = affine.load %a[%i, %k] : memref<64x64xi32>
        %bkj = affine.load %b[%k, %j] : memref<64x64xi32>
        %before = affine.load %c[%i, %j] : memref<64x64xi32>
        %term = arith.muli %aik, %bkj : i32
        %after = arith.addi %before, %term : i32
        affine.store %after, %c[%i, %j] : memref<64x64xi32>
      }
    }
    return
  }
}

// -----

// A GPU stages both operands.
// CHECK-LABEL: func.func private @staged_offload
// CHECK: gangplank.replicate
// CHECK-COUNT-2: memref.alloca() {gangplank.compiler_made}
// CHECK-COUNT-2: gpu.barrier
func.func @staged(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  affine.parallel (%i, %j) = (0, 0) to (64, 64) {
    affine.for %k = 0 to 64 {
      %aik = affine.load %a[%i, %k] : memref<64x64xf32>
      %bkj = affine.load %b[%k, %j] : memref<64x64xf32>
      %before = affine.load %c[%i, %j] : memref<64x64xf32>
      %term = arith.mulf %aik, %bkj : f32
      %after = arith.addf %before, %term : f32
      affine.store %after, %c[%i, %j] : memref<64x64xf32>
    }
  }
  return
}

// -----

// Four rows of a stencil read six rows, not eight.
// CHECK-LABEL: func.func private @stencil_offload
// CHECK-COUNT-6: memref.load
// CHECK-NOT: memref.load
// CHECK-LABEL: func.func @stencil(
func.func @stencil(%a: memref<66x67xf32>, %b: memref<64x67xf32>) {
  affine.parallel (%i, %j) = (0, 0) to (64, 67) {
    %above = affine.load %a[%i, %j] : memref<66x67xf32>
    %below = affine.load %a[%i + 2, %j] : memref<66x67xf32>
    %sum = arith.addf %above, %below : f32
    affine.store %sum, %b[%i, %j] : memref<64x67xf32>
  }
  return
}

// -----

// A vector access needs a type with a unit stride.
// CHECK-LABEL: func.func private @any_stride_offload
// CHECK: vector.store {{.*}} memref<?xf32, strided<[1], offset: ?>>
func.func @any_stride(%a: memref<?xf32, strided<[?], offset: ?>>, %n: index, %x: f32) {
  scf.forall (%i) in (%n) {
    memref.store %x, %a[%i] : memref<?xf32, strided<[?], offset: ?>>
  }
  return
}

// -----

// Two long rows are cut into parts.
// CHECK-LABEL: func.func private @two_rows_offload
// CHECK: %[[PARTS:.*]] = memref.alloca
// CHECK: memref.store %{{.*}}, %[[PARTS]]
// CHECK: memref.load %[[PARTS]]
func.func @two_rows(%a: memref<2x1000000xf32>, %sums: memref<2xf32>) {
  affine.parallel (%i) = (0) to (2) {
    %sum = affine.parallel (%j) = (0) to (1000000) reduce ("addf") -> f32 {
      %aij = affine.load %a[%i, %j] : memref<2x1000000xf32>
      affine.yield %aij : f32
    }
    affine.store %sum, %sums[%i] : memref<2xf32>
  }
  return
}

// -----

// CHECK-LABEL: func.func private @histogram_offload
// CHECK: memref.atomic_rmw addi {{.*}} memref<256xi32, #gpu.address_space<workgroup>>
func.func @histogram(%keys: memref<100000xi8>, %bins: memref<256xi32>, %one: i32) {
  scf.forall (%i) in (100000) {
    %key = memref.load %keys[%i] : memref<100000xi8>
    %bin = arith.index_castui %key : i8 to index
    %old = memref.atomic_rmw addi %one, %bins[%bin] : (i32, memref<256xi32>) -> i32
  }
  return
}

// -----

// A march loads two rows, and then only one new one in each step.
// CHECK-LABEL: func.func private @march_offload
// CHECK-COUNT-8: vector.load
// CHECK: scf.for
// CHECK-COUNT-4: vector.load
// CHECK-NOT: .load
// CHECK: scf.yield
module attributes {dlti.target_system_spec = #dlti.target_system_spec<"GPU" = #dlti.target_device_spec<"class" = "cpu">>,
    gangplank.tuning = [{offload = "march", tile = array<i32: 16, 1>}]} {
  func.func @march(%a: memref<130x64xi32>, %b: memref<128x64xi32>) {
    affine.parallel (%i, %j) = (0, 0) to (128, 64) {
      %above = affine.load %a[%i, %j] : memref<130x64xi32>
      %here = affine.load %a[%i + 1, %j] : memref<130x64xi32>
      %below = affine.load %a[%i + 2, %j] : memref<130x64xi32>
      %two = arith.addi %above, %here : i32
      %three = arith.addi %two, %below : i32
      affine.store %three, %b[%i, %j] : memref<128x64xi32>
    }
    return
  }
}

// -----

// The loop moves by what aligns the store, and the load is wide if its own shift then agrees.
// CHECK-LABEL: func.func private @shifted_offload
// CHECK: %[[SHIFT:.*]] = arith.andi %{{.*}}, %c3
// CHECK: arith.addi %{{.*}}, %[[SHIFT]]
// CHECK: vector.load
// CHECK: vector.store
func.func @shifted(%from: memref<?xf32>, %to: memref<?xf32>, %n: index, %p: index, %q: index) {
  affine.parallel (%i) = (0) to (symbol(%n)) {
    %x = affine.load %from[%i - symbol(%p) + 1] : memref<?xf32>
    affine.store %x, %to[%i - symbol(%q) + 1] : memref<?xf32>
  }
  return
}
