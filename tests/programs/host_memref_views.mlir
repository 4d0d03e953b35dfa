// Every kind of memref view, read and written on the host.
memref.global "private" @numbers : memref<2x3x4xi32> = dense<[
  [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]], [[12, 13, 14, 15], [16, 17, 18, 19], [20, 21, 22, 23]]]>
memref.global "private" constant @shape : memref<2xindex> = dense<[3, 8]>
memref.global "private" @sevens : memref<2x2xi16> = dense<7>

func.func @show(%any: memref<*xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.cast %any : memref<*xi32> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  %rows = memref.dim %any, %c0 : memref<*xi32>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m
      : memref<?x?xi32, strided<[?, ?], offset: ?>> -> memref<i32>, index, index, index, index, index
  %rank = memref.rank %any : memref<*xi32>
  %layout = vector.from_elements %rank, %offset, %strides#0, %strides#1 : vector<4xindex>
  scf.for %i = %c0 to %rows step %c1 {
    scf.for %j = %c0 to %sizes#1 step %c1 {
      %x = memref.load %m[%i, %j] : memref<?x?xi32, strided<[?, ?], offset: ?>>
      vector.print %x : i32 punctuation <comma>
    }
  }
  vector.print %layout : vector<4xindex>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %n = memref.get_global @numbers : memref<2x3x4xi32>

  %slice = memref.subview %n[%c1, 0, 1] [1, %c2, 2] [1, 2, 2] : memref<2x3x4xi32> to memref<?x2xi32, strided<[8, 2], offset: ?>>
  %u0 = memref.cast %slice : memref<?x2xi32, strided<[8, 2], offset: ?>> to memref<*xi32>
  call @show(%u0) : (memref<*xi32>) -> ()

  %thin = memref.subview %n[1, 2, 0] [1, 1, 3] [1, 1, 1] : memref<2x3x4xi32> to memref<1x3xi32, strided<[4, 1], offset: 20>>
  %u1 = memref.cast %thin : memref<1x3xi32, strided<[4, 1], offset: 20>> to memref<*xi32>
  call @show(%u1) : (memref<*xi32>) -> ()

  %flat = memref.collapse_shape %n [[0], [1, 2]] : memref<2x3x4xi32> into memref<2x12xi32>
  %turned = memref.transpose %flat (i, j) -> (j, i) : memref<2x12xi32> to memref<12x2xi32, strided<[1, 12]>>
  %dense = memref.alloc() : memref<12x2xi32>
  memref.copy %turned, %dense : memref<12x2xi32, strided<[1, 12]>> to memref<12x2xi32>
  %s = memref.get_global @shape : memref<2xindex>
  %reshaped = memref.reshape %dense(%s) : (memref<12x2xi32>, memref<2xindex>) -> memref<?x?xi32>
  %u2 = memref.cast %reshaped : memref<?x?xi32> to memref<*xi32>
  call @show(%u2) : (memref<*xi32>) -> ()

  %backwards = memref.reinterpret_cast %n to offset: [23], sizes: [6], strides: [-2]
      : memref<2x3x4xi32> to memref<6xi32, strided<[-2], offset: 23>>
  %folded = memref.expand_shape %backwards [[0, 1]] output_shape [2, 3]
      : memref<6xi32, strided<[-2], offset: 23>> into memref<2x3xi32, strided<[-6, -2], offset: 23>>
  %u3 = memref.cast %folded : memref<2x3xi32, strided<[-6, -2], offset: 23>> to memref<*xi32>
  call @show(%u3) : (memref<*xi32>) -> ()

  %bytes = memref.alloc() : memref<40xi8>
  %words = memref.view %bytes[%c8][%c2] : memref<40xi8> to memref<?x2xi32>
  memref.copy %slice, %words : memref<?x2xi32, strided<[8, 2], offset: ?>> to memref<?x2xi32>
  %big = arith.constant 0x01020300 : i32
  %old = memref.atomic_rmw addi %big, %words[%c0, %c0] : (i32, memref<?x2xi32>) -> i32
  %c10 = arith.constant 10 : index
  %byte = memref.load %bytes[%c10] : memref<40xi8>
  %before = memref.generic_atomic_rmw %words[%c1, %c1] : memref<?x2xi32> {
  ^bb0(%current: i32):
    %product = arith.muli %current, %old : i32
    memref.atomic_yield %product : i32
  }
  vector.print %byte : i8
  %u4 = memref.cast %words : memref<?x2xi32> to memref<*xi32>
  call @show(%u4) : (memref<*xi32>) -> ()

  %short = memref.alloc(%c2) : memref<?xvector<4xi32>>
  %quad = arith.constant dense<[1, -2, 3, -4]> : vector<4xi32>
  memref.store %quad, %short[%c1] : memref<?xvector<4xi32>>
  %long = memref.realloc %short(%c8) : memref<?xvector<4xi32>> to memref<?xvector<4xi32>>
  %kept = memref.load %long[%c1] : memref<?xvector<4xi32>>
  vector.print %kept : vector<4xi32>

  %seven = memref.alloca_scope -> i16 {
    %table = memref.alloca() : memref<memref<2x2xi16>>
    %g = memref.get_global @sevens : memref<2x2xi16>
    memref.store %g, %table[] : memref<memref<2x2xi16>>
    %inner = memref.load %table[] : memref<memref<2x2xi16>>
    %x = memref.load %inner[%c1, %c1] : memref<2x2xi16>
    memref.alloca_scope.return %x : i16
  }
  vector.print %seven : i16
  memref.dealloc %long : memref<?xvector<4xi32>>
  memref.dealloc %bytes : memref<40xi8>
  memref.dealloc %dense : memref<12x2xi32>
  return
}
