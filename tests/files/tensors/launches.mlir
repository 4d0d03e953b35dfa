// What importers write, and the idioms for memrefs, cost no further launch, copy or download.
//
// RUN: gangplank opt %s --expand-tensor-ops --simplify-shapes --fuse-tensors --bufferize | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
!m = tensor<?x8xf32>

// A broadcast that allows for a single row doesn't keep a row's sum from its readers.
// CHECK-LABEL: func.func @centre
// CHECK-COUNT-1: memref.alloc
// CHECK-NOT: memref.alloc
func.func @centre(%x: !m) -> !m {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : !m
  %zeros = tensor.splat %zero[%rows] : tensor<?xf32>
  %sums = linalg.reduce { arith.addf } ins(%x : !m) outs(%zeros : tensor<?xf32>) dimensions = [1]
  %result = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]} outs(%x : !m) {
  ^bb0(%own: f32):
    %i = linalg.index 0 : index
    %is_single = arith.cmpi eq, %rows, %c1 : index
    %row = arith.select %is_single, %c0, %i : index
    %sum = tensor.extract %sums[%row] : tensor<?xf32>
    %less = arith.subf %own, %sum : f32
    linalg.yield %less : f32
  } -> !m
  return %result : !m
}

// The host doesn't read a scalar that only kernels use.
// CHECK-LABEL: func.func @rescale
// CHECK: scf.parallel {{.*}} step (%c1) {
// CHECK: scf.parallel {{.*}} step (%c1, %c1) {
// CHECK-NEXT: memref.load %{{.*}}[] : memref<f32>
// CHECK-NEXT: math.sqrt
func.func @rescale(%x: !m) -> !m {
  %first = arith.constant dense<0.0> : tensor<f32>
  %greatest = linalg.reduce { arith.maximumf } ins(%x : !m) outs(%first : tensor<f32>) dimensions = [0, 1]
  %scalar = tensor.extract %greatest[] : tensor<f32>
  %scale = math.sqrt %scalar : f32
  %result = linalg.map ins(%x : !m) outs(%x : !m) (%own: f32, %unused: f32) {
    %scaled = arith.divf %own, %scale : f32
    linalg.yield %scaled : f32
  }
  return %result : !m
}

// Only the slice is written.
// CHECK-LABEL: func.func @inner
// CHECK-NOT: memref.{{alloc|copy}}
func.func @inner(%part: tensor<6xf32>, %whole: memref<8xf32>) {
  %old = bufferization.to_tensor %whole restrict : memref<8xf32> to tensor<8xf32>
  %new = tensor.insert_slice %part into %old[1] [6] [1] : tensor<6xf32> into tensor<8xf32>
  bufferization.materialize_in_destination %new in writable %whole : (tensor<8xf32>, memref<8xf32>) -> ()
  return
}
