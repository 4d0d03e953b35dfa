// RUN: gangplank opt %s --lower-affine --canonicalize > %t/out && FileCheck %s --implicit-check-not=affine. < %t/out

// CHECK-LABEL: @loop
// CHECK: %[[END:.*]] = arith.minsi %arg0, %c16
// CHECK: scf.for %[[I:.*]] = %c0 to %[[END]] step %c2
// CHECK: arith.cmpi sge
// CHECK: scf.if
// CHECK: %[[HALF:.*]] = arith.shrsi %[[I]], %c1
// CHECK: vector.load %arg1[%[[HALF]]]
// CHECK: vector.store
func.func @loop(%n: index, %m: memref<?xf32>) {
  affine.for %i = 0 to min affine_map<()[s0] -> (s0, 16)>()[%n] step 2 {
    affine.if affine_set<(d0) : (d0 - 3 >= 0)>(%i) {
      %v = affine.vector_load %m[%i floordiv 2] : memref<?xf32>, vector<4xf32>
      affine.vector_store %v, %m[%i] : memref<?xf32>, vector<4xf32>
    }
  }
  return
}

// CHECK-LABEL: @reduction
// CHECK: %[[LEAST:.*]] = arith.constant -2147483648 : i32
// CHECK: scf.parallel ({{.*}}) = (%c0, %c1) to (%arg0, %c8) step (%c1, %c1) init (%[[LEAST]])
// CHECK: scf.reduce
// CHECK: arith.maxsi
// CHECK: acc.par_dims
func.func @reduction(%n: index, %m: memref<?x8xi32>) -> i32 {
  %r = affine.parallel (%i, %j) = (0, 1) to (symbol(%n), 8) reduce ("maxs") -> i32 {
    %x = affine.load %m[%i, %j] : memref<?x8xi32>
    affine.yield %x : i32
  } {acc.par_dims = #acc<par_dims[block_x, thread_x]>}
  return %r : i32
}

// The outermost index takes what is left, and the others are never negative.
// CHECK-LABEL: @there_and_back
// CHECK-DAG: %[[OUTER:.*]] = arith.constant -1 : index
// CHECK-DAG: %[[MIDDLE:.*]] = arith.constant 1 : index
// CHECK-DAG: %[[INNER:.*]] = arith.constant 3 : index
// CHECK-DAG: %[[LINEAR:.*]] = arith.constant -7 : index
// CHECK: return %[[OUTER]], %[[MIDDLE]], %[[INNER]], %[[LINEAR]]
func.func @there_and_back() -> (index, index, index, index) {
  %linear = arith.constant -7 : index
  %c5 = arith.constant 5 : index
  %i:3 = affine.delinearize_index %linear into (3, %c5) : index, index, index
  %back = affine.linearize_index [%i#0, %i#1, %i#2] by (2, 3, %c5) : index
  return %i#0, %i#1, %i#2, %back : index, index, index, index
}
