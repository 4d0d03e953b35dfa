// A small network of floats, with a dynamic batch: a layer, a normalization, a softmax and a
// loss. The expected values are numpy's.
//
// RUN: gangplank run %s --device cpu | FileCheck %s
// RUN: gangplank run %s --device vulkan | FileCheck %s
// RUN: gangplank compile %s --target webgpu -o %t/network.gpk --remarks 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: exits 1 gangplank run %s --device cpu --entry loss --input 2x5:1 --input 4x4:1 2>&1 | FileCheck %s --check-prefix=WRONG

// REMARK: 'linalg.matmul' is fused with
// WRONG: the sizes of the operands of 'linalg.matmul' don't match

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
!batch = tensor<?x4xf32>

func.func @loss(%x: tensor<?x?xf32>, %w: tensor<4x4xf32>) -> tensor<f32> attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %four = arith.constant 4.0 : f32
  %n = tensor.dim %x, %c0 : tensor<?x?xf32>
  %zeros = tensor.splat %zero[%n] : !batch
  %row_zeros = tensor.splat %zero[%n] : tensor<?xf32>
  %product = linalg.matmul ins(%x, %w : tensor<?x?xf32>, tensor<4x4xf32>) outs(%zeros : !batch) -> !batch
  %h = linalg.max ins(%product, %zeros : !batch, !batch) outs(%zeros : !batch) -> !batch

  %squares = arith.mulf %h, %h : !batch
  %sums = linalg.reduce { arith.addf } ins(%squares : !batch) outs(%row_zeros : tensor<?xf32>) dimensions = [1]
  %normal = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%h, %sums : !batch, tensor<?xf32>) outs(%zeros : !batch) {
  ^bb0(%value: f32, %sum: f32, %unused: f32):
    %mean = arith.divf %sum, %four : f32
    %scale = math.rsqrt %mean : f32
    %scaled = arith.mulf %value, %scale : f32
    linalg.yield %scaled : f32
  } -> !batch
  %p = linalg.softmax dimension(1) ins(%normal : !batch) outs(%zeros : !batch) -> !batch

  %weighted = arith.mulf %p, %h : !batch
  %first = arith.constant dense<1.0> : tensor<f32>
  %loss = linalg.reduce { arith.addf } ins(%weighted : !batch) outs(%first : tensor<f32>) dimensions = [0, 1]
  return %loss : tensor<f32>
}

func.func @main() {
  %x = arith.constant dense<[[1.0, 2.0, 3.0, 4.0], [0.5, -1.0, 2.0, 0.0], [3.0, 1.0, 0.0, -2.0]]> : tensor<3x4xf32>
  %w = arith.constant dense<[[1.0, 0.0, -1.0, 2.0], [0.5, 1.0, 0.0, -1.0], [0.0, 2.0, 1.0, 0.5], [-1.0, 0.0, 1.0, 1.0]]> : tensor<4x4xf32>
  %any = tensor.cast %x : tensor<3x4xf32> to tensor<?x?xf32>
  %loss = call @loss(%any, %w) : (tensor<?x?xf32>, tensor<4x4xf32>) -> tensor<f32>
  %value = tensor.extract %loss[] : tensor<f32>
  // CHECK: 13.308
  vector.print %value : f32
  return
}
