// RUN: gangplank opt %s --expand-tensor-ops | FileCheck %s

// A sum that reads each element of a matrix once may be shared among threads.
// CHECK-LABEL: @matvec
// CHECK: gangplank.generate "linalg.matvec"
// CHECK: scf.parallel
// CHECK: scf.reduce
func.func @matvec(%a: tensor<4x8xi32>, %x: tensor<8xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %y = linalg.matvec ins(%a, %x : tensor<4x8xi32>, tensor<8xi32>) outs(%b : tensor<4xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}

// That of a product stays in order, and sizes that only the run knows are compared.
// CHECK-LABEL: @matmul
// CHECK: cf.assert {{.*}} "the sizes of the operands of 'linalg.matmul' don't match"
// CHECK: scf.for
// CHECK: arith.mulf {{.*}} fastmath<contract>
// CHECK: arith.addf {{.*}} fastmath<contract>
func.func @matmul(%a: tensor<4x?xf32>, %b: tensor<?x4xf32>, %c: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<4x?xf32>, tensor<?x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %d : tensor<4x4xf32>
}

// Without the position that nothing uses, this is a plain maximum.
// CHECK-LABEL: @greatest
// CHECK-NOT: arith.select
// CHECK: scf.reduce(
// CHECK: arith.maximumf
func.func @greatest(%x: tensor<9xf32>, %low: tensor<f32>, %none: tensor<index>) -> tensor<f32> {
  %best:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> ()>],
                            iterator_types = ["reduction"]}
      ins(%x : tensor<9xf32>) outs(%low, %none : tensor<f32>, tensor<index>) {
  ^bb0(%value: f32, %top: f32, %at: index):
    %here = linalg.index 0 : index
    %better = arith.cmpf ogt, %value, %top : f32
    %where = arith.select %better, %here, %at : index
    %greater = arith.maximumf %value, %top : f32
    linalg.yield %greater, %where : f32, index
  } -> (tensor<f32>, tensor<index>)
  return %best#0 : tensor<f32>
}

// CHECK-LABEL: @on_memrefs
// CHECK: scf.parallel
// CHECK-NOT: memref.load
// CHECK: memref.store
func.func @on_memrefs(%x: f32, %m: memref<?x3xf32>) {
  linalg.fill ins(%x : f32) outs(%m : memref<?x3xf32>)
  return
}
