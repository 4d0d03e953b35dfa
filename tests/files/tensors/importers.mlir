// The ops of `iree_linalg_ext` and `tm_tensor` that the differential test doesn't generate. The
// expected values are numpy's.
//
// RUN: gangplank run %s --device cpu --entry top --input 1,7,nan,-2,7,3 | FileCheck %s --check-prefix=TOP
// RUN: gangplank run %s --device vulkan --entry top --input 1,7,nan,-2,7,3 | FileCheck %s --check-prefix=TOP
// RUN: gangplank run %s --device cpu --entry transform | FileCheck %s --check-prefix=FFT
// RUN: gangplank run %s --device cpu --entry attend | FileCheck %s --check-prefix=ATTEND
// RUN: gangplank run %s --device cpu --entry place --input 1,0 | FileCheck %s --check-prefix=PLACE
// RUN: exits 1 gangplank run %s --device cpu --entry place --input 1,3 2>&1 | FileCheck %s --check-prefix=OUTSIDE

// A NaN is the greatest, and of equal elements the first wins.
// TOP: [{{nan|NaN}}, 7{{(\.0)?}}, 7{{(\.0)?}}, 3{{(\.0)?}}]
// TOP: [2, 1, 4, 5]
func.func @top(%x: tensor<?xf32>) -> (tensor<4xf32>, tensor<4xi32>) {
  %lowest = arith.constant dense<0xFF800000> : tensor<4xf32>
  %nowhere = arith.constant dense<2147483647> : tensor<4xi32>
  %top:2 = iree_linalg_ext.topk dimension(0) ins(%x : tensor<?xf32>) outs(%lowest, %nowhere : tensor<4xf32>, tensor<4xi32>) {
  ^bb0(%a: f32, %b: f32):
    %greater = arith.cmpf ogt, %a, %b : f32
    iree_linalg_ext.yield %greater : i1
  } -> tensor<4xf32>, tensor<4xi32>
  return %top#0, %top#1 : tensor<4xf32>, tensor<4xi32>
}

// Of 1, 2, 4 and 8, which are given with the bits of their places reversed.
// FFT: [15{{(\.0)?}}, -3{{(\.0)?}}, -5{{(\.0)?}}, -3{{(\.0)?}}]
// FFT: [{{-?0(\.0)?}}, 6{{(\.0)?}}, {{-?0(\.0)?}}, -6{{(\.0)?}}]
!four = tensor<4xf32>
func.func @transform() -> (!four, !four) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %real = arith.constant dense<[1.0, 4.0, 2.0, 8.0]> : !four
  %zeros = arith.constant dense<0.0> : !four
  %cos1 = arith.constant dense<1.0> : tensor<1xf32>
  %sin1 = arith.constant dense<0.0> : tensor<1xf32>
  %cos2 = arith.constant dense<[1.0, 0.0]> : tensor<2xf32>
  %sin2 = arith.constant dense<[0.0, -1.0]> : tensor<2xf32>
  %pairs:2 = iree_linalg_ext.fft ins(%c1, %cos1, %sin1 : index, tensor<1xf32>, tensor<1xf32>)
      outs(%real, %zeros : !four, !four) : !four, !four
  %all:2 = iree_linalg_ext.fft ins(%c2, %cos2, %sin2 : index, tensor<2xf32>, tensor<2xf32>)
      outs(%pairs#0, %pairs#1 : !four, !four) : !four, !four
  return %all#0, %all#1 : !four, !four
}

// The first query has the scores 0.5 and 0, the second sees one key, and the third none.
// ATTEND: 13.775{{[0-9]*}}], [20{{(\.0)?}}], [0{{(\.0)?}}]
func.func @attend() -> tensor<1x3x1xf32> {
  %q = arith.constant dense<1.0> : tensor<1x3x4xf32>
  %k = arith.constant dense<[[[1.0, 0.0, 0.0, 0.0], [1.0, -1.0, 0.0, 0.0]]]> : tensor<1x2x4xf32>
  %v = arith.constant dense<[[[10.0], [20.0]]]> : tensor<1x2x1xf32>
  %mask = arith.constant dense<[[[true, true], [false, true], [false, false]]]> : tensor<1x3x2xi1>
  %out = tensor.empty() : tensor<1x3x1xf32>
  %result = tm_tensor.attention ins(%q, %k, %v, %mask : tensor<1x3x4xf32>, tensor<1x2x4xf32>, tensor<1x2x1xf32>, tensor<1x3x2xi1>)
      outs(%out : tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
  return %result : tensor<1x3x1xf32>
}

// The first index is the column. For PyTorch, one that is out of bounds is an error.
// PLACE: [0, 5], [0, 0]
// OUTSIDE: out of bounds
func.func @place(%at: tensor<2xi64>) -> tensor<2x2xi32> {
  %zeros = arith.constant dense<0> : tensor<2x2xi32>
  %update = arith.constant dense<5> : tensor<1xi32>
  %indices = tensor.expand_shape %at [[0, 1]] output_shape [1, 2] : tensor<2xi64> into tensor<1x2xi64>
  %result = tm_tensor.scatter <dimension_map = [1, 0]> unique_indices(true)
      ins(%update, %indices : tensor<1xi32>, tensor<1x2xi64>) outs(%zeros : tensor<2x2xi32>) {
  ^bb0(%new: i32, %old: i32):
    tm_tensor.yield %new : i32
  } -> tensor<2x2xi32>
  return %result : tensor<2x2xi32>
}
