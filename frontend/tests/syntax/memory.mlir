memref.global "private" constant @table : memref<2x2xi32> = dense<[[1, 2], [3, 4]]> {alignment = 64 : i64}
memref.global @blank : memref<4xf32> = uninitialized
memref.global "private" @external : memref<f64>

func.func @memory(%n: index, %f: f32, %m: memref<8x16xf32>, %d: memref<?x?xf32>, %bytes: memref<64xi8>, %shape: memref<1xindex>) {
  %0 = memref.alloc(%n)[%n] {alignment = 16 : i64} : memref<?xf32, strided<[1], offset: ?>>
  %1 = memref.alloca() : memref<4xf32>
  %2 = memref.realloc %1(%n) : memref<4xf32> to memref<?xf32>
  memref.dealloc %2 : memref<?xf32>
  %3 = memref.alloca_scope -> f32 {
    memref.alloca_scope.return %f : f32
  }
  %4 = memref.get_global @table : memref<2x2xi32>
  %5 = memref.load %m[%n, %n] {nontemporal = false} : memref<8x16xf32>
  memref.store %5, %1[%n] {alignment = 4 : i64} : memref<4xf32>
  memref.copy %m, %d : memref<8x16xf32> to memref<?x?xf32>
  %6 = memref.atomic_rmw maxnumf %f, %1[%n] : (f32, memref<4xf32>) -> f32
  %7 = memref.generic_atomic_rmw %1[%n] : memref<4xf32> {
  ^bb0(%old: f32):
    memref.atomic_yield %old : f32
  }
  memref.prefetch %1[%n], read, locality<0>, instr : memref<4xf32>
  memref.dma_start %m[%n, %n], %1[%n], %n, %bytes[%n], %n, %n : memref<8x16xf32>, memref<4xf32>, memref<64xi8>
  memref.dma_wait %bytes[%n], %n : memref<64xi8>
  %8 = memref.dim %d, %n : memref<?x?xf32>
  %9 = memref.cast %m : memref<8x16xf32> to memref<*xf32>
  %10 = memref.rank %9 : memref<*xf32>
  %11 = memref.extract_aligned_pointer_as_index %m : memref<8x16xf32> -> index
  %12:4 = memref.extract_strided_metadata %1 : memref<4xf32> -> memref<f32>, index, index, index
  %13 = memref.assume_alignment %m, 16 : memref<8x16xf32>
  %14:2 = memref.distinct_objects %m, %1 : memref<8x16xf32>, memref<4xf32>
  %15 = memref.memory_space_cast %1 : memref<4xf32> to memref<4xf32, 1>
  %16 = memref.subview %m[2, %n] [1, 4] [1, 2] : memref<8x16xf32> to memref<4xf32, strided<[2], offset: ?>>
  %17 = memref.subview %m[1, 2] [4, 4] [1, 1] : memref<8x16xf32> to memref<4x4xf32, affine_map<(d0, d1) -> (d0 * 16 + d1 + 18)>>
  %18 = memref.reinterpret_cast %9 to offset: [%n], sizes: [4, %n], strides: [%n, 1] : memref<*xf32> to memref<4x?xf32, strided<[?, 1], offset: ?>>
  %19 = memref.collapse_shape %d [[0, 1]] : memref<?x?xf32> into memref<?xf32>
  %20 = memref.expand_shape %19 [[0, 1, 2]] output_shape [%n, 1, 4] : memref<?xf32> into memref<?x1x4xf32>
  %21 = memref.reshape %m(%shape) : (memref<8x16xf32>, memref<1xindex>) -> memref<128xf32>
  %22 = memref.transpose %m (i, j) -> (j, i) : memref<8x16xf32> to memref<16x8xf32, strided<[1, 16]>>
  %23 = memref.view %bytes[%n][%n] : memref<64xi8> to memref<?x2xf32>
  return
}

#product = {
  indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
  iterator_types = ["parallel", "reduction"]
}

func.func @vectors(%n: index, %f: f32, %v: vector<4xf32>, %w: vector<4x4xf32>, %s: vector<[4]xf32>) {
  vector.print punctuation <newline>
  %0 = vector.broadcast %f : f32 to vector<4xf32>
  vector.print %v : vector<4xf32> punctuation <comma>
  vector.print str "text"
  %1 = vector.from_elements %f, %f : vector<2xf32>
  %2:2 = vector.to_elements %1 : vector<2xf32>
  %3 = vector.extract %w[1, %n] : f32 from vector<4x4xf32>
  %4 = vector.insert %v, %w [3] : vector<4xf32> into vector<4x4xf32>
  %5 = vector.extract_strided_slice %w {offsets = [1], sizes = [2], strides = [1]} : vector<4x4xf32> to vector<2x4xf32>
  %6 = vector.insert_strided_slice %1, %w {offsets = [3, 2], strides = [1]} : vector<2xf32> into vector<4x4xf32>
  %7 = vector.scalable.extract %s[0] : vector<4xf32> from vector<[4]xf32>
  %8 = vector.scalable.insert %v, %s[0] : vector<4xf32> into vector<[4]xf32>
  %9 = vector.shuffle %v, %1 [5, -1, 0] : vector<4xf32>, vector<2xf32>
  %10 = vector.interleave %v, %v : vector<4xf32> -> vector<8xf32>
  %11:2 = vector.deinterleave %v : vector<4xf32> -> vector<2xf32>
  %12 = vector.bitcast %v : vector<4xf32> to vector<16xi8>
  %13 = vector.shape_cast %w : vector<4x4xf32> to vector<16xf32>
  %14 = vector.transpose %5, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %15 = vector.step : vector<4xindex>
  %16 = vector.vscale
  %17 = vector.fma %v, %v, %v : vector<4xf32>
  %18 = vector.reduction <maximumf>, %v, %f fastmath<nnan> : vector<4xf32> into f32
  %19 = vector.multi_reduction <add>, %w, %v [0] : vector<4x4xf32> to vector<4xf32>
  %20:2 = vector.scan <mul>, %w, %v {inclusive = true, reduction_dim = 1 : i64} : vector<4x4xf32>, vector<4xf32>
  %21 = vector.outerproduct %v, %v, %w {kind = #vector.kind<maxnumf>} : vector<4xf32>, vector<4xf32>
  %22 = vector.outerproduct %v, %f : vector<4xf32>, f32
  %23 = vector.contract #product %w, %v, %v : vector<4x4xf32>, vector<4xf32> into vector<4xf32>
  %24 = vector.constant_mask [3] : vector<4xi1>
  %25 = vector.create_mask %n, %n : vector<4x4xi1>
  %26 = vector.mask %24 { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return
}

func.func @transfers(%n: index, %f: f32, %v: vector<4xf32>, %k: vector<4xi1>, %at: vector<4xi32>, %m: memref<8x8xf32>, %t: tensor<8xf32>) {
  %0 = vector.load %m[%n, %n] {nontemporal = true} : memref<8x8xf32>, vector<4xf32>
  vector.store %0, %m[%n, %n] : memref<8x8xf32>, vector<4xf32>
  %1 = vector.maskedload %m[%n, %n], %k, %v : memref<8x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %2 = vector.expandload %m[%n, %n], %k, %v : memref<8x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%n, %n], %k, %v : memref<8x8xf32>, vector<4xi1>, vector<4xf32>
  vector.compressstore %m[%n, %n], %k, %v : memref<8x8xf32>, vector<4xi1>, vector<4xf32>
  %3 = vector.gather %m[%n, %n] [%at], %k, %v : memref<8x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %m[%n, %n] [%at], %k, %v : memref<8x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  %4 = vector.transfer_read %m[%n, %n], %f : memref<8x8xf32>, vector<4xf32>
  %5 = vector.transfer_read %m[%n, %n], %f, %k {in_bounds = [true, false], permutation_map = affine_map<(i, j) -> (0, i)>} : memref<8x8xf32>, vector<2x4xf32>
  vector.transfer_write %v, %m[%n, %n], %k {in_bounds = [true]} : vector<4xf32>, memref<8x8xf32>
  %6 = vector.transfer_write %v, %t[%n] : vector<4xf32>, tensor<8xf32>
  %7 = vector.mask %k, %v { vector.transfer_read %t[%n], %f : tensor<8xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  vector.mask %k { vector.transfer_write %v, %m[%n, %n] : vector<4xf32>, memref<8x8xf32> } : vector<4xi1>
  %8 = vector.type_cast %m : memref<8x8xf32> to memref<vector<8x8xf32>>
  return
}
