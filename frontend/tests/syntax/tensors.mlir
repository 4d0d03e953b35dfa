// The ops of linalg, tensor and bufferization.
#id = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#lhs = affine_map<(m, n, k) -> (m, k)>
#rhs = affine_map<(m, n, k) -> (n, k)>
#out = affine_map<(m, n, k) -> (m, n)>
#traits = {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"], doc = "negates"}
!v = tensor<?xf32>
!m = tensor<?x?xf32>
!t3 = tensor<?x?x?xf32>
!t4 = tensor<?x?x?x?xf32>
!t5 = tensor<?x?x?x?x?xf32>
!i3 = tensor<?x?x?xi32>
!i4 = tensor<?x?x?x?xi32>
!t6 = tensor<?x?x?x?x?x?xf32>

func.func @tensors(%m: !m, %v: !v, %x: f32, %i: index, %u: tensor<*xf32>, %shape: tensor<2xi32>, %at: tensor<5x1xindex>) {
  %empty = tensor.empty(%i) : tensor<4x?xf32>
  %bits = tensor.bitcast %v : !v to tensor<?xi32>
  %cast = tensor.cast %u : tensor<*xf32> to !m
  %flat = tensor.collapse_shape %m [[0, 1]] : !m into !v
  %rows = tensor.expand_shape %v [[0, 1]] output_shape [%i, 4] : !v into tensor<?x4xf32>
  %both = tensor.concat dim(1) %m, %empty : (!m, tensor<4x?xf32>) -> !m
  %size = tensor.dim %m, %i : !m
  %rank = tensor.rank %u : tensor<*xf32>
  %element = tensor.extract %m[%i, %i] : !m
  %changed = tensor.insert %x into %v[%i] : !v
  %slice = tensor.extract_slice %m[%i, 1] [1, %i] [1, 2] : !m to !v
  %back = tensor.insert_slice %slice into %m[0, %i] [%i, 1] [%i, 1] : !v into !m
  %listed = tensor.from_elements %x, %x : tensor<1x2xf32>
  %none = tensor.from_elements : tensor<0xf32>
  %splat = tensor.splat %x[%i] : tensor<2x?xf32>
  %static = tensor.splat %x : tensor<2xf32>
  %reshaped = tensor.reshape %v(%shape) : (!v, tensor<2xi32>) -> !m
  %generated = tensor.generate %i {
  ^bb0(%j: index):
    tensor.yield %x : f32
  } : !v
  %padded = tensor.pad %m nofold low[1, %i] high[%i, 0] {
  ^bb0(%j: index, %k: index):
    tensor.yield %x : f32
  } : !m to !m
  %picked = tensor.gather %empty[%at] gather_dims([1]) unique : (tensor<4x?xf32>, tensor<5x1xindex>) -> tensor<5x4xf32>
  %spread = tensor.scatter %picked into %empty[%at] scatter_dims([1]) unique
      : (tensor<5x4xf32>, tensor<4x?xf32>, tensor<5x1xindex>) -> tensor<4x?xf32>
  %shared = scf.forall (%j) in (%i) shared_outs(%out = %m) -> !m {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %v into %out[%j, 0] [1, %i] [1, 1] : !v into !m
    }
  }
  return
}

func.func @buffers(%v: !v, %b: memref<?xf32>, %i: index, %c: i1) {
  %new = bufferization.alloc_tensor(%i) : !v
  %copy = bufferization.alloc_tensor() copy(%v) {memory_space = 0 : i64} : !v
  %hinted = bufferization.alloc_tensor(%i) size_hint = %i : !v
  %clone = bufferization.clone %b : memref<?xf32> to memref<?xf32>
  %kept = bufferization.dealloc (%clone : memref<?xf32>) if (%c) retain (%b : memref<?xf32>)
  bufferization.dealloc
  bufferization.dealloc_tensor %new : !v
  %there = bufferization.materialize_in_destination %v in %copy : (!v, !v) -> !v
  bufferization.materialize_in_destination %v in restrict writable %b : (!v, memref<?xf32>) -> ()
  %buffer = bufferization.to_buffer %v read_only : !v to memref<?xf32>
  %tensor = bufferization.to_tensor %b restrict writable : memref<?xf32> to !v
  return
}

func.func @structured(%m: !m, %v: !v, %t: !t3, %x: f32, %i: index, %b: memref<?x?xf32>, %n: tensor<?x?xi8>, %c: tensor<?x?xi1>) {
  %0:2 = linalg.generic {indexing_maps = [#id, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%m : !m) outs(%v, %v : !v, !v) attrs = {note} {
  ^bb0(%in: f32, %a: f32, %z: f32):
    %j = linalg.index 1 : index
    linalg.yield %in, %a : f32, f32
  } -> (!v, !v)
  linalg.generic #traits ins(%b : memref<?x?xf32>) outs(%b : memref<?x?xf32>) {
  ^bb0(%in: f32, %out: f32):
    %negated = arith.negf %in : f32
    linalg.yield %negated : f32
  }
  %1 = linalg.map { arith.addf {fastmath = #arith.fastmath<fast>} } ins(%m, %m : !m, !m) outs(%m : !m)
  %2 = linalg.map outs(%m : !m) {note} (%out: f32) {
    linalg.yield %x : f32
  }
  %3 = linalg.reduce { arith.subf } ins(%m : !m) outs(%v : !v) dimensions = [1]
  %4:2 = linalg.reduce ins(%m, %m : !m, !m) outs(%v, %v : !v, !v) dimensions = [0] {note} (%p: f32, %q: f32, %r: f32, %s: f32) {
    linalg.yield %q, %p : f32, f32
  }
  %5 = linalg.transpose ins(%m : !m) outs(%m : !m) permutation = [1, 0]
  linalg.transpose ins(%b : memref<?x?xf32>) outs(%b : memref<?x?xf32>) permutation = [1, 0] {note}
  %6 = linalg.broadcast ins(%v : !v) outs(%t : !t3) dimensions = [0, 2]
  %7 = linalg.softmax dimension(1) ins(%m : !m) outs(%m : !m) -> !m
  %8 = linalg.fill ins(%x : f32) outs(%m : !m) -> !m
  linalg.fill ins(%x : f32) outs(%b : memref<?x?xf32>)
  %9 = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%n : tensor<?x?xi8>) outs(%m : !m) -> !m
  %10 = linalg.matmul ins(%n, %m : tensor<?x?xi8>, !m) outs(%m : !m) -> !m
  %11 = linalg.matmul indexing_maps = [#lhs, #rhs, #out] {cast = #linalg.type_fn<cast_unsigned>}
      ins(%n, %n : tensor<?x?xi8>, tensor<?x?xi8>) outs(%m : !m) -> !m
  %12 = linalg.contract indexing_maps = [#lhs, #rhs, #out] ins(%m, %m : !m, !m) outs(%m : !m) -> !m
  %13 = linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%m : !m) outs(%m : !m) -> !m
  %14 = linalg.elementwise kind=#linalg.elementwise_kind<max_signed> indexing_maps = [#id, #row, #id]
      ins(%m, %v : !m, !v) outs(%m : !m) -> !m
  %15 = linalg.select ins(%c, %m, %m : tensor<?x?xi1>, !m, !m) outs(%m : !m) -> !m
  %16 = linalg.max ins(%c, %c : tensor<?x?xi1>, tensor<?x?xi1>) outs(%c : tensor<?x?xi1>) -> tensor<?x?xi1>
  %17 = linalg.div_unsigned ins(%n, %n : tensor<?x?xi8>, tensor<?x?xi8>) outs(%n : tensor<?x?xi8>) -> tensor<?x?xi8>
  %18 = linalg.matmul ins(%c, %c : tensor<?x?xi1>, tensor<?x?xi1>) outs(%c : tensor<?x?xi1>) -> tensor<?x?xi1>
  %abs = linalg.abs ins(%m : !m) outs(%m : !m) -> !m
  %ceil = linalg.ceil ins(%m : !m) outs(%m : !m) -> !m
  %erf = linalg.erf ins(%m : !m) outs(%m : !m) -> !m
  %exp = linalg.exp ins(%m : !m) outs(%m : !m) -> !m
  %floor = linalg.floor ins(%m : !m) outs(%m : !m) -> !m
  %log = linalg.log ins(%m : !m) outs(%m : !m) -> !m
  %negf = linalg.negf ins(%m : !m) outs(%m : !m) -> !m
  %reciprocal = linalg.reciprocal ins(%m : !m) outs(%m : !m) -> !m
  %round = linalg.round ins(%m : !m) outs(%m : !m) -> !m
  %rsqrt = linalg.rsqrt ins(%m : !m) outs(%m : !m) -> !m
  %sqrt = linalg.sqrt ins(%m : !m) outs(%m : !m) -> !m
  %square = linalg.square ins(%m : !m) outs(%m : !m) -> !m
  %tanh = linalg.tanh ins(%m : !m) outs(%m : !m) -> !m
  %add = linalg.add ins(%m, %m : !m, !m) outs(%m : !m) -> !m
  %div = linalg.div ins(%m, %m : !m, !m) outs(%m : !m) -> !m
  %max = linalg.max ins(%m, %m : !m, !m) outs(%m : !m) -> !m
  %min = linalg.min ins(%m, %m : !m, !m) outs(%m : !m) -> !m
  %mul = linalg.mul ins(%m, %m : !m, !m) outs(%m : !m) -> !m
  %powf = linalg.powf ins(%m, %m : !m, !m) outs(%m : !m) -> !m
  %sub = linalg.sub ins(%m, %m : !m, !m) outs(%m : !m) -> !m
  return
}

func.func @layouts(%m: !m, %t: tensor<?x?x8x?xf32>, %x: f32, %i: index, %low: f64, %seed: i32, %filter: tensor<2x3x3x5xf32>,
                   %image: tensor<2x6x6x5xf32>, %out: tensor<2x4x4x2xf32>, %f: tensor<6x6x5x2xf32>, %g: tensor<6x6x1x1x2x5xf32>, %h: tensor<6x6x1x1x2x2xf32>) {
  %0 = linalg.pack %m padding_value(%x : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [8, %i] into %t : !m -> tensor<?x?x8x?xf32>
  %1 = linalg.unpack %t inner_dims_pos = [1, 0] inner_tiles = [8, %i] into %m : tensor<?x?x8x?xf32> -> !m
  %2 = linalg.fill_rng_2d ins(%low, %low, %seed : f64, f64, i32) outs(%m : !m) -> !m
  %3 = linalg.winograd_filter_transform fmr(F_4_3) ins(%filter : tensor<2x3x3x5xf32>) outs(%f : tensor<6x6x5x2xf32>) -> tensor<6x6x5x2xf32>
  %4 = linalg.winograd_input_transform fmr(F_4_3) ins(%image : tensor<2x6x6x5xf32>) outs(%g : tensor<6x6x1x1x2x5xf32>) -> tensor<6x6x1x1x2x5xf32>
  %5 = linalg.winograd_output_transform fmr(F_4_3) ins(%h : tensor<6x6x1x1x2x2xf32>) outs(%out : tensor<2x4x4x2xf32>) -> tensor<2x4x4x2xf32>
  return
}

func.func @named(%s: tensor<f32>, %v: !v, %m: !m, %t3: !t3, %t4: !t4, %t5: !t5, %t6: !t6, %z: i32, %i3: !i3, %i4: !i4) {
  %0 = linalg.batch_matmul ins(%t3, %t3 : !t3, !t3) outs(%t3 : !t3) -> !t3
  %1 = linalg.batch_reduce_matmul ins(%t3, %t3 : !t3, !t3) outs(%m : !m) -> !m
  %2 = linalg.batch_matvec ins(%t3, %m : !t3, !m) outs(%m : !m) -> !m
  %3 = linalg.batch_vecmat ins(%m, %t3 : !m, !t3) outs(%m : !m) -> !m
  %4 = linalg.matvec ins(%m, %v : !m, !v) outs(%v : !v) -> !v
  %5 = linalg.vecmat ins(%v, %m : !v, !m) outs(%v : !v) -> !v
  %6 = linalg.dot ins(%v, %v : !v, !v) outs(%s : tensor<f32>) -> tensor<f32>
  %7 = linalg.mmt4d ins(%t4, %t4 : !t4, !t4) outs(%t4 : !t4) -> !t4
  %8 = linalg.batch_mmt4d ins(%t5, %t5 : !t5, !t5) outs(%t5 : !t5) -> !t5
  %9 = linalg.quantized_matmul ins(%m, %m, %z, %z : !m, !m, i32, i32) outs(%m : !m) -> !m
  %10 = linalg.quantized_batch_matmul ins(%t3, %t3, %z, %z : !t3, !t3, i32, i32) outs(%t3 : !t3) -> !t3
  %11 = linalg.conv_1d ins(%v, %v : !v, !v) outs(%v : !v) -> !v
  %12 = linalg.conv_2d ins(%m, %m : !m, !m) outs(%m : !m) -> !m
  %13 = linalg.conv_3d ins(%t3, %t3 : !t3, !t3) outs(%t3 : !t3) -> !t3
  %14 = linalg.conv_1d_ncw_fcw {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>}
      ins(%t3, %t3 : !t3, !t3) outs(%t3 : !t3) -> !t3
  %15 = linalg.conv_1d_nwc_wcf {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>}
      ins(%t3, %t3 : !t3, !t3) outs(%t3 : !t3) -> !t3
  %16 = linalg.conv_2d_nchw_fchw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %t4 : !t4, !t4) outs(%t4 : !t4) -> !t4
  %17 = linalg.conv_2d_nchw_fchw_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %t4, %z, %z : !t4, !t4, i32, i32) outs(%t4 : !t4) -> !t4
  %18 = linalg.conv_2d_ngchw_fgchw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t5, %t5 : !t5, !t5) outs(%t5 : !t5) -> !t5
  %19 = linalg.conv_2d_ngchw_gfchw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t5, %t5 : !t5, !t5) outs(%t5 : !t5) -> !t5
  %20 = linalg.conv_2d_ngchw_gfchw_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t5, %t5, %z, %z : !t5, !t5, i32, i32) outs(%t5 : !t5) -> !t5
  %21 = linalg.conv_2d_nhwc_fhwc {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %t4 : !t4, !t4) outs(%t4 : !t4) -> !t4
  %22 = linalg.conv_2d_nhwc_fhwc_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %t4, %z, %z : !t4, !t4, i32, i32) outs(%t4 : !t4) -> !t4
  %23 = linalg.conv_2d_nhwc_hwcf {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %t4 : !t4, !t4) outs(%t4 : !t4) -> !t4
  %24 = linalg.conv_2d_nhwc_hwcf_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %t4, %z, %z : !t4, !t4, i32, i32) outs(%t4 : !t4) -> !t4
  %25 = linalg.conv_2d_nhwgc_gfhwc {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t5, %t5 : !t5, !t5) outs(%t5 : !t5) -> !t5
  %26 = linalg.conv_2d_nhwgc_gfhwc_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t5, %t5, %z, %z : !t5, !t5, i32, i32) outs(%t5 : !t5) -> !t5
  %27 = linalg.conv_3d_ncdhw_fcdhw {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>}
      ins(%t5, %t5 : !t5, !t5) outs(%t5 : !t5) -> !t5
  %28 = linalg.conv_3d_ndhwc_dhwcf {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>}
      ins(%t5, %t5 : !t5, !t5) outs(%t5 : !t5) -> !t5
  %29 = linalg.conv_3d_ndhwc_dhwcf_q {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>}
      ins(%t5, %t5, %z, %z : !t5, !t5, i32, i32) outs(%t5 : !t5) -> !t5
  %30 = linalg.depthwise_conv_1d_ncw_cw {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>}
      ins(%t3, %m : !t3, !m) outs(%t3 : !t3) -> !t3
  %31 = linalg.depthwise_conv_1d_nwc_wc {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>}
      ins(%t3, %m : !t3, !m) outs(%t3 : !t3) -> !t3
  %32 = linalg.depthwise_conv_1d_nwc_wcm {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>}
      ins(%t3, %t3 : !t3, !t3) outs(%t4 : !t4) -> !t4
  %33 = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %t3 : !t4, !t3) outs(%t4 : !t4) -> !t4
  %34 = linalg.depthwise_conv_2d_nhwc_hwc {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %t3 : !t4, !t3) outs(%t4 : !t4) -> !t4
  %35 = linalg.depthwise_conv_2d_nhwc_hwc_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %t3, %z, %z : !t4, !t3, i32, i32) outs(%t4 : !t4) -> !t4
  %36 = linalg.depthwise_conv_2d_nhwc_hwcm {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %t4 : !t4, !t4) outs(%t5 : !t5) -> !t5
  %37 = linalg.depthwise_conv_2d_nhwc_hwcm_q {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %t4, %z, %z : !t4, !t4, i32, i32) outs(%t5 : !t5) -> !t5
  %38 = linalg.depthwise_conv_3d_ncdhw_cdhw {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>}
      ins(%t5, %t4 : !t5, !t4) outs(%t5 : !t5) -> !t5
  %39 = linalg.depthwise_conv_3d_ndhwc_dhwc {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>}
      ins(%t5, %t4 : !t5, !t4) outs(%t5 : !t5) -> !t5
  %40 = linalg.depthwise_conv_3d_ndhwc_dhwcm {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>}
      ins(%t5, %t5 : !t5, !t5) outs(%t6 : !t6) -> !t6
  %41 = linalg.pooling_nchw_max {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %m : !t4, !m) outs(%t4 : !t4) -> !t4
  %42 = linalg.pooling_nchw_sum {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %m : !t4, !m) outs(%t4 : !t4) -> !t4
  %43 = linalg.pooling_ncw_max {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>}
      ins(%t3, %v : !t3, !v) outs(%t3 : !t3) -> !t3
  %44 = linalg.pooling_ncw_sum {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>}
      ins(%t3, %v : !t3, !v) outs(%t3 : !t3) -> !t3
  %45 = linalg.pooling_ndhwc_max {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>}
      ins(%t5, %t3 : !t5, !t3) outs(%t5 : !t5) -> !t5
  %46 = linalg.pooling_ndhwc_min {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>}
      ins(%t5, %t3 : !t5, !t3) outs(%t5 : !t5) -> !t5
  %47 = linalg.pooling_ndhwc_sum {dilations = dense<[5, 6, 7]> : tensor<3xi64>, strides = dense<[2, 3, 4]> : tensor<3xi64>}
      ins(%t5, %t3 : !t5, !t3) outs(%t5 : !t5) -> !t5
  %48 = linalg.pooling_nhwc_max {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %m : !t4, !m) outs(%t4 : !t4) -> !t4
  %49 = linalg.pooling_nhwc_max_unsigned {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%i4, %m : !i4, !m) outs(%i4 : !i4) -> !i4
  %50 = linalg.pooling_nhwc_min {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %m : !t4, !m) outs(%t4 : !t4) -> !t4
  %51 = linalg.pooling_nhwc_min_unsigned {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%i4, %m : !i4, !m) outs(%i4 : !i4) -> !i4
  %52 = linalg.pooling_nhwc_sum {dilations = dense<[5, 6]> : tensor<2xi64>, strides = dense<[2, 3]> : tensor<2xi64>}
      ins(%t4, %m : !t4, !m) outs(%t4 : !t4) -> !t4
  %53 = linalg.pooling_nwc_max {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>}
      ins(%t3, %v : !t3, !v) outs(%t3 : !t3) -> !t3
  %54 = linalg.pooling_nwc_max_unsigned {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>}
      ins(%i3, %v : !i3, !v) outs(%i3 : !i3) -> !i3
  %55 = linalg.pooling_nwc_min {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>}
      ins(%t3, %v : !t3, !v) outs(%t3 : !t3) -> !t3
  %56 = linalg.pooling_nwc_min_unsigned {dilations = dense<[5]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>}
      ins(%i3, %v : !i3, !v) outs(%i3 : !i3) -> !i3
  %57 = linalg.pooling_nwc_sum ins(%t3, %v : !t3, !v) outs(%t3 : !t3) -> !t3
  return
}
