// RUN: gangplank opt %s --form-compute-regions --outline-offloads --simplify-offloads --assign-par-dims | FileCheck %s

// CHECK-LABEL: @perfect_nest_offload
// CHECK: scf.parallel (%{{.*}}, %{{.*}}) =
// CHECK-NOT: scf.parallel
// CHECK: par_dims[block_y, block_x, thread_y, thread_x]
func.func @perfect_nest(%m: memref<?x?xf32>, %n: index, %x: f32) {
  scf.forall (%i) in (%n) {
    scf.forall (%j) in (%n) {
      memref.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// CHECK-LABEL: @long_rows_offload
// CHECK: par_dims[thread_x]
// CHECK: par_dims[block_x]
func.func @long_rows(%m: memref<?x?xf32>, %sums: memref<?xf32>, %n: index) {
  affine.parallel (%i) = (0) to (symbol(%n)) {
    %sum = affine.parallel (%j) = (0) to (symbol(%n)) reduce ("addf") -> f32 {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.yield %x : f32
    }
    affine.store %sum, %sums[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @short_rows_offload
// CHECK: par_dims[sequential]
// CHECK: par_dims[block_x, thread_x]
func.func @short_rows(%m: memref<?x3xf32>, %sums: memref<?xf32>, %n: index) {
  affine.parallel (%i) = (0) to (symbol(%n)) {
    %sum = affine.parallel (%j) = (0) to (3) reduce ("addf") -> f32 {
      %x = affine.load %m[%i, %j] : memref<?x3xf32>
      affine.yield %x : f32
    }
    affine.store %sum, %sums[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @given_offload
// CHECK: par_dims[thread_z]
// CHECK: par_dims[block_y]
func.func @given(%m: memref<?x?xf32>, %n: index, %x: f32) {
  scf.forall (%i) in (%n) {
    scf.forall (%j) in (%n) {
      memref.store %x, %m[%i, %j] : memref<?x?xf32>
    } {mapping = [#gpu.thread<z>]}
  } {mapping = [#gpu.block<y>]}
  return
}
