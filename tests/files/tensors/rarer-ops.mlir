// The ops that the differential test doesn't generate. The values are worked out from the ops'
// definitions.
//
// RUN: gangplank run %s --device cpu | FileCheck %s
// RUN: gangplank run %s --device vulkan | FileCheck %s

func.func private @printMemrefI32(tensor<*xi32>)

func.func @show(%t: tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %padding = arith.constant -1 : i32
  %v = vector.transfer_read %t[%c0], %padding : tensor<?xi32>, vector<8xi32>
  vector.print %v : vector<8xi32>
  return
}

func.func @packs() {
  %x = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %nine = arith.constant 9 : i32
  %tiles = tensor.empty() : tensor<2x2x2xi32>
  %packed = linalg.pack %x padding_value(%nine : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2]
      into %tiles : tensor<2x3xi32> -> tensor<2x2x2xi32>
  %flat = tensor.collapse_shape %packed [[0, 1, 2]] : tensor<2x2x2xi32> into tensor<8xi32>
  %any = tensor.cast %flat : tensor<8xi32> to tensor<?xi32>
  // CHECK: ( 1, 2, 4, 5, 3, 9, 6, 9 )
  call @show(%any) : (tensor<?xi32>) -> ()
  %plain = linalg.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2]
      into %x : tensor<2x2x2xi32> -> tensor<2x3xi32>
  %unranked = tensor.cast %plain : tensor<2x3xi32> to tensor<*xi32>
  // CHECK: [1, 2, 3],
  // CHECK-NEXT: [4, 5, 6]
  call @printMemrefI32(%unranked) : (tensor<*xi32>) -> ()
  return
}

func.func @picks() {
  %x = arith.constant dense<[[1, 2], [3, 4], [5, 6], [7, 8]]> : tensor<4x2xi32>
  %from = arith.constant dense<[[3], [0]]> : tensor<2x1xi32>
  %to = arith.constant dense<[[1], [2]]> : tensor<2x1xindex>
  %rows = tensor.gather %x[%from] gather_dims([0]) : (tensor<4x2xi32>, tensor<2x1xi32>) -> tensor<2x2xi32>
  %y = tensor.scatter %rows into %x[%to] scatter_dims([0]) unique
      : (tensor<2x2xi32>, tensor<4x2xi32>, tensor<2x1xindex>) -> tensor<4x2xi32>
  %flat = tensor.collapse_shape %y [[0, 1]] : tensor<4x2xi32> into tensor<8xi32>
  %any = tensor.cast %flat : tensor<8xi32> to tensor<?xi32>
  // CHECK: ( 1, 2, 7, 8, 1, 2, 7, 8 )
  call @show(%any) : (tensor<?xi32>) -> ()
  return
}

// Blocks pass a tensor around, and a function with tensors calls itself.
func.func @doubled(%t: tensor<?xi32>, %times: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %is_done = arith.cmpi eq, %times, %c0 : index
  cf.cond_br %is_done, ^end(%t : tensor<?xi32>), ^again
^again:
  %twice = arith.addi %t, %t : tensor<?xi32>
  %fewer = arith.subi %times, %c1 : index
  %rest = call @doubled(%twice, %fewer) : (tensor<?xi32>, index) -> tensor<?xi32>
  cf.br ^end(%rest : tensor<?xi32>)
^end(%result: tensor<?xi32>):
  return %result : tensor<?xi32>
}

func.func @conversions() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %five = arith.constant 5 : i32
  %fives = tensor.splat %five[%c3] : tensor<?xi32>
  %pair = arith.constant dense<[1, 2]> : vector<2xi32>
  %written = vector.transfer_write %pair, %fives[%c1] : vector<2xi32>, tensor<?xi32>
  %larger = call @doubled(%written, %c3) : (tensor<?xi32>, index) -> tensor<?xi32>
  // CHECK: ( 40, 8, 16, -1,
  call @show(%larger) : (tensor<?xi32>) -> ()
  // CHECK: ( 5, 5, 5, -1,
  call @show(%fives) : (tensor<?xi32>) -> ()

  %bytes = arith.constant dense<[-1, 2]> : tensor<2xi8>
  %room = bufferization.alloc_tensor() : tensor<2xf32>
  %floats = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%bytes : tensor<2xi8>) outs(%room : tensor<2xf32>) -> tensor<2xf32>
  %bits = tensor.bitcast %floats : tensor<2xf32> to tensor<2xi32>
  %any = tensor.cast %bits : tensor<2xi32> to tensor<?xi32>
  // 255.0 and 2.0.
  // CHECK: ( 1132396544, 1073741824, -1,
  call @show(%any) : (tensor<?xi32>) -> ()
  return
}

func.func @buffers() {
  %c0 = arith.constant 0 : index
  %true = arith.constant true
  %x = arith.constant dense_resource<halves> : tensor<1x2xf32>
  %m = bufferization.to_buffer %x : tensor<1x2xf32> to memref<1x2xf32, strided<[?, ?], offset: ?>>
  linalg.softmax dimension(1) ins(%m : memref<1x2xf32, strided<[?, ?], offset: ?>>) outs(%m : memref<1x2xf32, strided<[?, ?], offset: ?>>)
  %own = bufferization.clone %m : memref<1x2xf32, strided<[?, ?], offset: ?>> to memref<1x2xf32, strided<[?, ?], offset: ?>>
  %spared = bufferization.dealloc (%own : memref<1x2xf32, strided<[?, ?], offset: ?>>) if (%true)
      retain (%own : memref<1x2xf32, strided<[?, ?], offset: ?>>)
  %half = memref.load %own[%c0, %c0] : memref<1x2xf32, strided<[?, ?], offset: ?>>
  bufferization.dealloc (%own, %own : memref<1x2xf32, strided<[?, ?], offset: ?>>, memref<1x2xf32, strided<[?, ?], offset: ?>>)
      if (%spared, %true)
  // CHECK: 0.5
  vector.print %half : f32
  %before = tensor.extract %x[%c0, %c0] : tensor<1x2xf32>
  // CHECK-NEXT: 3
  vector.print %before : f32
  return
}

func.func @main() {
  call @packs() : () -> ()
  call @picks() : () -> ()
  call @conversions() : () -> ()
  call @buffers() : () -> ()
  return
}

{-# dialect_resources: {builtin: {halves: "0x040000000000404000004040"}} #-}
