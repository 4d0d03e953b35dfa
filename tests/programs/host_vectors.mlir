// The vector dialect on the host: rearranging lanes, reductions, masks, and every kind of load and store.
memref.global "private" @grid : memref<3x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]>

func.func @values(%m: vector<2x3xi32>, %v: vector<4xi32>, %c1: index) {
  %row = vector.extract %m[1] : vector<3xi32> from vector<2x3xi32>
  %wide = vector.broadcast %row : vector<3xi32> to vector<2x3xi32>
  %lane = vector.extract %v[%c1] : i32 from vector<4xi32>
  %changed = vector.insert %lane, %wide[0, %c1] : i32 into vector<2x3xi32>
  %turned = vector.transpose %changed, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
  vector.print %turned : vector<3x2xi32>
  %column = vector.extract_strided_slice %m {offsets = [0, 2], sizes = [2, 1], strides = [1, 1]} : vector<2x3xi32> to vector<2x1xi32>
  %stretched = vector.broadcast %column : vector<2x1xi32> to vector<2x2xi32>
  %square = vector.shape_cast %stretched : vector<2x2xi32> to vector<4xi32>
  %mixed = vector.shuffle %square, %v [7, 0, 2] : vector<4xi32>, vector<4xi32>
  vector.print %mixed : vector<3xi32>
  %odd, %even = vector.deinterleave %v : vector<4xi32> -> vector<2xi32>
  %patched = vector.insert_strided_slice %even, %m {offsets = [1, 1], strides = [1]} : vector<2xi32> into vector<2x3xi32>
  vector.print %patched : vector<2x3xi32>
  %woven = vector.interleave %even, %odd : vector<2xi32> -> vector<4xi32>
  %halves = vector.bitcast %woven : vector<4xi32> to vector<8xi16>
  %longs = vector.bitcast %halves : vector<8xi16> to vector<2xi64>
  vector.print %halves : vector<8xi16>
  %parts:2 = vector.to_elements %longs : vector<2xi64>
  vector.print %parts#1 : i64

  %least = vector.reduction <minsi>, %v : vector<4xi32> into i32
  %product = vector.reduction <mul>, %v, %least : vector<4xi32> into i32
  vector.print %product : i32
  %sums = vector.multi_reduction <add>, %m, %row [0] : vector<2x3xi32> to vector<3xi32>
  vector.print %sums : vector<3xi32>
  %outer = vector.outerproduct %even, %row, %m : vector<2xi32>, vector<3xi32>
  vector.print %outer : vector<2x3xi32>
  %dot = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} %m, %turned, %stretched : vector<2x3xi32>, vector<3x2xi32> into vector<2x2xi32>
  vector.print %dot : vector<2x2xi32>

  %steps = vector.step : vector<4xindex>
  %ints = arith.index_cast %steps : vector<4xindex> to vector<4xi32>
  %floats = arith.sitofp %ints : vector<4xi32> to vector<4xf32>
  %fused = vector.fma %floats, %floats, %floats : vector<4xf32>
  vector.print %fused : vector<4xf32>
  %first = vector.create_mask %c1 : vector<4xi1>
  %chosen = arith.select %first, %v, %ints : vector<4xi1>, vector<4xi32>
  vector.print %chosen : vector<4xi32>
  %three = vector.constant_mask [3] : vector<4xi1>
  %most = vector.mask %three { vector.reduction <maxsi>, %v : vector<4xi32> into i32 } : vector<4xi1> -> i32
  vector.print %most : i32
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %m = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %v = arith.constant dense<[-10, 20, -30, 40]> : vector<4xi32>
  call @values(%m, %v, %c1) : (vector<2x3xi32>, vector<4xi32>, index) -> ()

  %g = memref.get_global @grid : memref<3x4xi32>
  %pad = arith.constant -1 : i32
  %some = arith.constant dense<[true, false, true, false]> : vector<4xi1>
  %offsets = arith.constant dense<[3, 99, 0, -99]> : vector<4xi32>
  %loaded = vector.load %g[%c1, %c1] : memref<3x4xi32>, vector<3xi32>
  vector.print %loaded : vector<3xi32>
  %masked = vector.maskedload %g[%c2, %c1], %some, %v : memref<3x4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %masked : vector<4xi32>
  %expanded = vector.expandload %g[%c2, %c2], %some, %v : memref<3x4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %expanded : vector<4xi32>
  %gathered = vector.gather %g[%c1, %c0] [%offsets], %some, %v : memref<3x4xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %gathered : vector<4xi32>
  %corner = vector.transfer_read %g[%c2, %c2], %pad : memref<3x4xi32>, vector<2x3xi32>
  vector.print %corner : vector<2x3xi32>
  %mask = vector.create_mask %c2, %c1 : vector<3x2xi1>
  %down = vector.transfer_read %g[%c0, %c1], %pad, %mask {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<3x4xi32>, vector<2x3xi32>
  vector.print %down : vector<2x3xi32>
  %repeated = vector.transfer_read %g[%c1, %c1], %pad {in_bounds = [false, true], permutation_map = affine_map<(i, j) -> (i, 0)>} : memref<3x4xi32>, vector<3x2xi32>
  vector.print %repeated : vector<3x2xi32>

  vector.store %loaded, %g[%c0, %c0] : memref<3x4xi32>, vector<3xi32>
  vector.maskedstore %g[%c0, %c1], %some, %v : memref<3x4xi32>, vector<4xi1>, vector<4xi32>
  vector.compressstore %g[%c2, %c0], %some, %v : memref<3x4xi32>, vector<4xi1>, vector<4xi32>
  vector.transfer_write %m, %g[%c1, %c2] : vector<2x3xi32>, memref<3x4xi32>
  vector.scatter %g[%c1, %c0] [%offsets], %some, %v : memref<3x4xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32>
  %all = vector.transfer_read %g[%c0, %c0], %pad {in_bounds = [true, true]} : memref<3x4xi32>, vector<3x4xi32>
  vector.print %all : vector<3x4xi32>
  return
}
