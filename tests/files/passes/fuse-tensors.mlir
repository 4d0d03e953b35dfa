// RUN: gangplank opt %s --expand-tensor-ops --simplify-shapes --fuse-tensors | FileCheck %s

// CHECK-LABEL: @chain
// CHECK-NOT: "linalg.square"
// CHECK: gangplank.generate "linalg.sqrt"
// CHECK: arith.mulf
// CHECK-NEXT: math.sqrt
func.func @chain(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %squares = gangplank.generate "linalg.square" [%n] {
  ^bb0(%i: index):
    %xi = tensor.extract %x[%i] : tensor<?xf32>
    %square = arith.mulf %xi, %xi : f32
    gangplank.yield %square : f32
  } : tensor<?xf32>
  %roots = gangplank.generate "linalg.sqrt" [%n] {
  ^bb0(%j: index):
    %read = tensor.extract %squares[%j] : tensor<?xf32>
    %root = math.sqrt %read : f32
    gangplank.yield %root : f32
  } : tensor<?xf32>
  return %roots : tensor<?xf32>
}

// The fill and the transposition go into the product, and the tanh follows it. A second product
// would compute each tanh many times, so it stays apart.
// CHECK-LABEL: @layers
// CHECK: gangplank.generate "linalg.matmul"
// CHECK-NOT: gangplank.generate
// CHECK: math.tanh
// CHECK: gangplank.generate "linalg.matmul"
// CHECK-NOT: gangplank.generate
// CHECK-NOT: math.tanh
// CHECK: return
!m = tensor<8x8xf32>
func.func @layers(%x: !m, %w: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %turned = linalg.transpose ins(%w : !m) outs(%zeros : !m) permutation = [1, 0]
  %hidden = linalg.matmul ins(%x, %turned : !m, !m) outs(%zeros : !m) -> !m
  %active = math.tanh %hidden : !m
  %y = linalg.matmul ins(%active, %w : !m, !m) outs(%zeros : !m) -> !m
  return %y : !m
}

// The reshape keeps the last dimension, so each row's reductions are still the same along it.
// CHECK-LABEL: @softmax
// CHECK: gangplank.generate "linalg.softmax"
// CHECK-NOT: gangplank.generate
// CHECK-NOT: arith.divui
// CHECK: return
func.func @softmax(%x: tensor<?x?xf32>, %heads: index) -> tensor<?x4x?xf32> {
  %c1 = arith.constant 1 : index
  %length = tensor.dim %x, %c1 : tensor<?x?xf32>
  %p = linalg.softmax dimension(1) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  %split = tensor.expand_shape %p [[0, 1], [2]] output_shape [%heads, 4, %length] : tensor<?x?xf32> into tensor<?x4x?xf32>
  %negated = arith.negf %split : tensor<?x4x?xf32>
  return %negated : tensor<?x4x?xf32>
}

// One block would have to do it all.
// CHECK-LABEL: @one_long_row
// CHECK-COUNT-3: gangplank.generate "linalg.softmax"
func.func @one_long_row(%x: tensor<1000000xf32>) -> tensor<1000000xf32> {
  %p = linalg.softmax dimension(0) ins(%x : tensor<1000000xf32>) outs(%x : tensor<1000000xf32>) -> tensor<1000000xf32>
  return %p : tensor<1000000xf32>
}

// A pad goes into a small convolution. A large one is faster without the branch.
// CHECK-LABEL: @pads
// CHECK-NOT: "tensor.pad"
// CHECK: gangplank.generate "linalg.conv_1d"
// CHECK: gangplank.generate "tensor.pad"
func.func @pads(%x: tensor<4096xf32>, %short: tensor<3xf32>, %long: tensor<4097xf32>) -> tensor<4096xf32> {
  %zero = arith.constant 0.0 : f32
  %a = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<4096xf32> to tensor<4098xf32>
  %y = linalg.conv_1d ins(%a, %short : tensor<4098xf32>, tensor<3xf32>) outs(%x : tensor<4096xf32>) -> tensor<4096xf32>
  %b = tensor.pad %y low[2048] high[2048] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<4096xf32> to tensor<8192xf32>
  %z = linalg.conv_1d ins(%b, %long : tensor<8192xf32>, tensor<4097xf32>) outs(%x : tensor<4096xf32>) -> tensor<4096xf32>
  return %z : tensor<4096xf32>
}
