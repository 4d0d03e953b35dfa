// RUN: OUTLINE='--form-compute-regions --outline-offloads --simplify-offloads --assign-par-dims'; \
// RUN:   gangplank opt %s --target metal $OUTLINE --tile-nests > %t/tiled.mlir
// RUN: FileCheck %s < %t/tiled.mlir
// RUN: gangplank opt %t/tiled.mlir --target metal --distribute --batch-loads \
// RUN:   | FileCheck %s --check-prefix=LAUNCHES
// RUN: gangplank compile %s --target metal --emit msl -o %t
// RUN: FileCheck %s --check-prefix=MSL < %t/own_rows_kernel.metal

// On Metal, a tail stores single lanes only if one thread has all of an edge.

// CHECK-LABEL: func.func private @own_rows_offload
// CHECK:         vector.store
// CHECK-NEXT:  } else {
// CHECK:         scf.for
// CHECK:           memref.store {{.*}} {gangplank.owns_vector}
// MSL:         typedef metal::float4 {{.*}}[1];
func.func @own_rows(%a: memref<?x?xf32>, %rows: index, %end: index, %x: f32) {
  %c1 = arith.constant 1 : index
  scf.parallel (%i, %j) = (%c1, %c1) to (%rows, %end) step (%c1, %c1) {
    memref.store %x, %a[%i, %j] : memref<?x?xf32>
  }
  return
}

// The end of one row may share a vector with the start of the next.
// CHECK-LABEL: func.func private @flat_rows_offload
// CHECK:         vector.store
// CHECK-NOT:     gangplank.owns_vector
func.func @flat_rows(%a: memref<?xf32>, %rows: index, %end: index, %width: index, %x: f32) {
  %c1 = arith.constant 1 : index
  scf.parallel (%i, %j) = (%c1, %c1) to (%rows, %end) step (%c1, %c1) {
    %start = arith.muli %i, %width : index
    %at = arith.addi %start, %j : index
    memref.store %x, %a[%at] : memref<?xf32>
  }
  return
}

// So may that of one row of stores with the start of another.
// CHECK-LABEL: func.func private @two_columns_offload
// CHECK:         vector.store
// CHECK-NOT:     gangplank.owns_vector
func.func @two_columns(%a: memref<?x?xf32>, %end: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.parallel (%j) = (%c1) to (%end) step (%c1) {
    %further = arith.addi %j, %c8 : index
    memref.store %x, %a[%c0, %j] : memref<?x?xf32>
    memref.store %x, %a[%c0, %further] : memref<?x?xf32>
  }
  return
}

// `%flags` need not be aligned, and so may start in the last vector of `%a`.
// CHECK-LABEL: func.func private @with_bytes_offload
// CHECK:         vector.store
// CHECK-NOT:     gangplank.owns_vector
func.func @with_bytes(%a: memref<?xf32>, %flags: memref<?xi8>, %end: index, %x: f32, %flag: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%j) = (%c0) to (%end) step (%c1) {
    memref.store %x, %a[%j] : memref<?xf32>
    memref.store %flag, %flags[%j] : memref<?xi8>
  }
  return
}

// The tail of a reduction is a loop of its own, so the wide loads are still batched. The launch
// that combines the partial results stores the sum too.

// CHECK-LABEL:     func.func private @sum{{.*}}offload
// CHECK:             {gangplank.guards_tail}
// LAUNCHES-LABEL:  func.func private @sum{{.*}}offload
// LAUNCHES:          gpu.launch
// LAUNCHES-COUNT-16:   vector.load
// LAUNCHES:            memref.load
// LAUNCHES-NEXT:       arith.addf
// LAUNCHES-NEXT:       scf.yield
// LAUNCHES-NEXT:     {gangplank.few_rounds}
// LAUNCHES-NEXT:     gangplank.all_reduce
// LAUNCHES-COUNT-2:  gpu.launch
// LAUNCHES:            math.sqrt
// LAUNCHES-NOT:      gpu.launch
func.func @sum(%a: memref<?xf32>, %total: memref<f32>) {
  acc.compute_region ins(%x = %a, %out = %total) : (memref<?xf32>, memref<f32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f32
    %n = memref.dim %x, %c0 : memref<?xf32>
    %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
      %term = memref.load %x[%i] : memref<?xf32>
      scf.reduce(%term : f32) {
      ^bb0(%lhs: f32, %rhs: f32):
        %both = arith.addf %lhs, %rhs : f32
        scf.reduce.return %both : f32
      }
    }
    %root = math.sqrt %sum : f32
    memref.store %root, %out[] : memref<f32>
    acc.yield
  }
  return
}
