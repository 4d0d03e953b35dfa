// Two threads put vectors of rank 1 and 2 through every kind of vector op, and store each result in a row of its own.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c32 = arith.constant 32 : index
  %rows = arith.constant 21 : index
  %line = memref.alloc() : memref<32xi32>
  scf.for %i = %c0 to %c32 step %c1 {
    %n = arith.index_cast %i : index to i32
    %factor = arith.constant 40503 : i32
    %modulus = arith.constant 140009 : i32
    %middle = arith.constant 60000 : i32
    %0 = arith.muli %n, %factor : i32
    %1 = arith.remui %0, %modulus : i32
    %2 = arith.subi %1, %middle : i32
    memref.store %2, %line[%i] : memref<32xi32>
  }
  %data = memref.expand_shape %line [[0, 1]] output_shape [4, 8] : memref<32xi32> into memref<4x8xi32>
  %out = memref.alloc() : memref<2x21x8xi32>
  %blank = arith.constant dense<0> : vector<8xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    scf.for %j = %c0 to %rows step %c1 {
      vector.store %blank, %out[%i, %j, %c0] : memref<2x21x8xi32>, vector<8xi32>
    }
  }
  scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
    %m = vector.load %data[%i, %c0] : memref<4x8xi32>, vector<2x4xi32>
    %flat0 = vector.shape_cast %m : vector<2x4xi32> to vector<8xi32>
    %r0 = arith.constant 0 : index
    vector.store %flat0, %out[%i, %r0, %c0] : memref<2x21x8xi32>, vector<8xi32>

    %t = vector.transpose %m, [1, 0] : vector<2x4xi32> to vector<4x2xi32>
    %flat1 = vector.shape_cast %t : vector<4x2xi32> to vector<8xi32>
    %r1 = arith.constant 1 : index
    vector.store %flat1, %out[%i, %r1, %c0] : memref<2x21x8xi32>, vector<8xi32>

    %row = vector.extract %m[%i] : vector<4xi32> from vector<2x4xi32>
    %r2 = arith.constant 2 : index
    vector.store %row, %out[%i, %r2, %c0] : memref<2x21x8xi32>, vector<4xi32>

    %lane = vector.extract %m[1, %i] : i32 from vector<2x4xi32>
    %put = vector.insert %lane, %m[%i, 3] : i32 into vector<2x4xi32>
    %flat3 = vector.shape_cast %put : vector<2x4xi32> to vector<8xi32>
    %r3 = arith.constant 3 : index
    vector.store %flat3, %out[%i, %r3, %c0] : memref<2x21x8xi32>, vector<8xi32>

    %slice = vector.extract_strided_slice %m {offsets = [0, 1], sizes = [2, 2], strides = [1, 1]} : vector<2x4xi32> to vector<2x2xi32>
    %flat4 = vector.shape_cast %slice : vector<2x2xi32> to vector<4xi32>
    %r4 = arith.constant 4 : index
    vector.store %flat4, %out[%i, %r4, %c0] : memref<2x21x8xi32>, vector<4xi32>

    %patched = vector.insert_strided_slice %slice, %t {offsets = [1, 0], strides = [1, 1]} : vector<2x2xi32> into vector<4x2xi32>
    %flat5 = vector.shape_cast %patched : vector<4x2xi32> to vector<8xi32>
    %r5 = arith.constant 5 : index
    vector.store %flat5, %out[%i, %r5, %c0] : memref<2x21x8xi32>, vector<8xi32>

    %steps = vector.step : vector<4xindex>
    %iota = arith.index_cast %steps : vector<4xindex> to vector<4xi32>
    %woven = vector.interleave %row, %iota : vector<4xi32> -> vector<8xi32>
    %r6 = arith.constant 6 : index
    vector.store %woven, %out[%i, %r6, %c0] : memref<2x21x8xi32>, vector<8xi32>

    %even, %odd = vector.deinterleave %woven : vector<8xi32> -> vector<4xi32>
    %mixed = vector.shuffle %odd, %even [7, 0, 4, 2] : vector<4xi32>, vector<4xi32>
    %r7 = arith.constant 7 : index
    vector.store %mixed, %out[%i, %r7, %c0] : memref<2x21x8xi32>, vector<4xi32>

    %shorts = vector.bitcast %row : vector<4xi32> to vector<8xi16>
    %apart = arith.extsi %shorts : vector<8xi16> to vector<8xi32>
    %r8 = arith.constant 8 : index
    vector.store %apart, %out[%i, %r8, %c0] : memref<2x21x8xi32>, vector<8xi32>

    %bytes = arith.trunci %woven : vector<8xi32> to vector<8xi8>
    %together = vector.bitcast %bytes : vector<8xi8> to vector<2xi32>
    %r9 = arith.constant 9 : index
    vector.store %together, %out[%i, %r9, %c0] : memref<2x21x8xi32>, vector<2xi32>

    %columns = vector.multi_reduction <maxsi>, %m, %iota [0] : vector<2x4xi32> to vector<4xi32>
    %r10 = arith.constant 10 : index
    vector.store %columns, %out[%i, %r10, %c0] : memref<2x21x8xi32>, vector<4xi32>

    %product = vector.contract {
        indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
        iterator_types = ["parallel", "parallel", "reduction"]}
      %m, %patched, %slice : vector<2x4xi32>, vector<4x2xi32> into vector<2x2xi32>
    %flat11 = vector.shape_cast %product : vector<2x2xi32> to vector<4xi32>
    %r11 = arith.constant 11 : index
    vector.store %flat11, %out[%i, %r11, %c0] : memref<2x21x8xi32>, vector<4xi32>

    %outer = vector.outerproduct %together, %row, %m : vector<2xi32>, vector<4xi32>
    %flat12 = vector.shape_cast %outer : vector<2x4xi32> to vector<8xi32>
    %r12 = arith.constant 12 : index
    vector.store %flat12, %out[%i, %r12, %c0] : memref<2x21x8xi32>, vector<8xi32>

    %column = vector.shape_cast %together : vector<2xi32> to vector<2x1xi32>
    %spread = vector.broadcast %column : vector<2x1xi32> to vector<2x4xi32>
    %looped = scf.for %k = %c0 to %c3 step %c1 iter_args(%sum = %spread) -> vector<2x4xi32> {
      %corner = vector.create_mask %c1, %k : vector<2x4xi1>
      %more = arith.addi %sum, %m : vector<2x4xi32>
      %next = arith.select %corner, %more, %sum : vector<2x4xi1>, vector<2x4xi32>
      scf.yield %next : vector<2x4xi32>
    }
    %flat13 = vector.shape_cast %looped : vector<2x4xi32> to vector<8xi32>
    %r13 = arith.constant 13 : index
    vector.store %flat13, %out[%i, %r13, %c0] : memref<2x21x8xi32>, vector<8xi32>

    %zeros = arith.constant dense<0> : vector<4xi32>
    %positive = arith.cmpi sgt, %row, %zeros : vector<4xi32>
    %masked = vector.maskedload %line[%i], %positive, %iota : memref<32xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    %r14 = arith.constant 14 : index
    vector.store %masked, %out[%i, %r14, %c0] : memref<2x21x8xi32>, vector<4xi32>

    %expanded = vector.expandload %line[%i], %positive, %iota : memref<32xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    %r15 = arith.constant 15 : index
    vector.store %expanded, %out[%i, %r15, %c0] : memref<2x21x8xi32>, vector<4xi32>

    %places = arith.constant dense<[9, 0, 30, 4]> : vector<4xi32>
    %gathered = vector.gather %line[%i] [%places], %positive, %iota : memref<32xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
    %r16 = arith.constant 16 : index
    vector.store %gathered, %out[%i, %r16, %c0] : memref<2x21x8xi32>, vector<4xi32>

    %padding = arith.constant -1 : i32
    %c6 = arith.constant 6 : index
    %edge = vector.transfer_read %data[%i, %c6], %padding {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<4x8xi32>, vector<4x2xi32>
    %flat17 = vector.shape_cast %edge : vector<4x2xi32> to vector<8xi32>
    %r17 = arith.constant 17 : index
    vector.store %flat17, %out[%i, %r17, %c0] : memref<2x21x8xi32>, vector<8xi32>

    %total = vector.reduction <xor>, %woven : vector<8xi32> into i32
    %some = vector.mask %positive { vector.reduction <add>, %row : vector<4xi32> into i32 } : vector<4xi1> -> i32
    %pair = vector.from_elements %total, %some : vector<2xi32>
    %r18 = arith.constant 18 : index
    vector.store %pair, %out[%i, %r18, %c0] : memref<2x21x8xi32>, vector<2xi32>

    %r19 = arith.constant 19 : index
    vector.maskedstore %out[%i, %r19, %c0], %positive, %row : memref<2x21x8xi32>, vector<4xi1>, vector<4xi32>
    vector.transfer_write %iota, %out[%i, %r19, %c6] : vector<4xi32>, memref<2x21x8xi32>
    %r20 = arith.constant 20 : index
    vector.compressstore %out[%i, %r20, %c0], %positive, %row : memref<2x21x8xi32>, vector<4xi1>, vector<4xi32>
    %backwards = arith.constant dense<[7, 6, 5, 4]> : vector<4xi32>
    vector.scatter %out[%i, %r20, %c0] [%backwards], %positive, %row : memref<2x21x8xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32>
  }
  scf.for %i = %c0 to %c2 step %c1 {
    scf.for %j = %c0 to %rows step %c1 {
      %row = vector.load %out[%i, %j, %c0] : memref<2x21x8xi32>, vector<8xi32>
      vector.print %row : vector<8xi32>
    }
  }
  return
}
