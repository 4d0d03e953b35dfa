// RUN: gangplank opt %s --expand-tensor-ops --simplify-shapes --bufferize | FileCheck %s

// Each element of the second reads another of the first, so it needs a buffer of its own.
// CHECK-LABEL: @step(
// CHECK: %[[FIRST:.*]] = memref.alloc
// CHECK: %[[SECOND:.*]] = memref.alloc
// CHECK: memref.dealloc %[[FIRST]]
// CHECK-NEXT: return %[[SECOND]]
func.func @step(%x: tensor<8xf32>) -> tensor<8xf32> {
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %first = gangplank.generate "math.exp" [%c8] {
  ^bb0(%i: index):
    %xi = tensor.extract %x[%i] : tensor<8xf32>
    %power = math.exp %xi : f32
    gangplank.yield %power : f32
  } : tensor<8xf32>
  %second = gangplank.generate "tensor.generate" [%c8] {
  ^bb0(%i: index):
    %mirrored = arith.subi %c7, %i : index
    %read = tensor.extract %first[%mirrored] : tensor<8xf32>
    gangplank.yield %read : f32
  } : tensor<8xf32>
  return %second : tensor<8xf32>
}

// The argument is copied once. After that, the loop and its branch update one buffer.
// CHECK-LABEL: @in_place(
// CHECK: memref.alloc
// CHECK-NEXT: memref.copy
// CHECK-NOT: memref.alloc
// CHECK-NOT: memref.copy
// CHECK: return
func.func @in_place(%x: tensor<8x16xf32>, %y: tensor<16xf32>, %n: index, %wanted: i1) -> tensor<8x16xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> tensor<8x16xf32> {
    %next = scf.if %wanted -> tensor<8x16xf32> {
      %new = tensor.insert_slice %y into %t[%i, 0] [1, 16] [1, 1] : tensor<16xf32> into tensor<8x16xf32>
      scf.yield %new : tensor<8x16xf32>
    } else {
      %negated = arith.negf %t : tensor<8x16xf32>
      scf.yield %negated : tensor<8x16xf32>
    }
    scf.yield %next : tensor<8x16xf32>
  }
  return %last : tensor<8x16xf32>
}

// The caller owns each result, so neither can be a constant or an argument.
// CHECK: memref.global "private" constant @weights : memref<2xi32> = dense_resource<weights>
// CHECK-LABEL: @fresh_results(
// CHECK-COUNT-2: memref.copy
func.func @fresh_results(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %weights = arith.constant dense_resource<weights> : tensor<2xi32>
  return %x, %weights : tensor<2xi32>, tensor<2xi32>
}

// The tensor has the elements that the memref had, so the store forces a copy.
// CHECK-LABEL: @snapshot(
// CHECK: memref.copy
// CHECK: memref.store
func.func @snapshot(%m: memref<f32>, %x: f32) -> f32 {
  %before = bufferization.to_tensor %m restrict : memref<f32> to tensor<f32>
  memref.store %x, %m[] : memref<f32>
  %old = tensor.extract %before[] : tensor<f32>
  return %old : f32
}

// CHECK-LABEL: @in_destination(
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @in_destination(%m: memref<?xf32>) {
  %x = bufferization.to_tensor %m restrict writable : memref<?xf32> to tensor<?xf32>
  %y = math.exp %x : tensor<?xf32>
  bufferization.materialize_in_destination %y in writable %m : (tensor<?xf32>, memref<?xf32>) -> ()
  return
}

// A sum of everything is a loop of its own, and the host loads nothing for it.
// CHECK-LABEL: @whole_sum(
// CHECK-NOT: memref.load
// CHECK: %[[SUM:.*]] = scf.parallel
// CHECK: scf.reduce.return
// CHECK: scf.parallel
// CHECK-NEXT: %[[FIRST:.*]] = memref.load
// CHECK-NEXT: arith.addf %[[FIRST]], %[[SUM]]
func.func @whole_sum(%x: tensor<?xf32>, %first: tensor<f32>) -> tensor<f32> {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<?xf32>) outs(%first : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}

{-# dialect_resources: {builtin: {weights: "0x040000000100000002000000"}} #-}
