// Views made inside a kernel: reshapes, a transpose, a copy, a constant table, and buffers chosen or swapped by control flow.
memref.global "private" constant @table : memref<2x3xi32> = dense<[[2, 3, 5], [7, 11, 13]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %c10 = arith.constant 10 : index
  %c24 = arith.constant 24 : index
  %c240 = arith.constant 240 : index
  %a = memref.alloc(%c240) : memref<?xi32>
  func.call @fill(%a, %c7) : (memref<?xi32>, index) -> ()
  %b = memref.alloc(%c240) : memref<?xi32>
  func.call @fill(%b, %c5) : (memref<?xi32>, index) -> ()
  scf.parallel (%i) = (%c0) to (%c10) step (%c1) {
    %cube = memref.reinterpret_cast %a to offset: [0], sizes: [10, 4, 6], strides: [24, 6, 1] : memref<?xi32> to memref<10x4x6xi32>
    %plane = memref.subview %cube[%i, 0, 0] [1, 4, 6] [1, 1, 1] : memref<10x4x6xi32> to memref<4x6xi32, strided<[6, 1], offset: ?>>
    %turned = memref.transpose %plane (r, c) -> (c, r) : memref<4x6xi32, strided<[6, 1], offset: ?>> to memref<6x4xi32, strided<[1, 6], offset: ?>>
    %ping = memref.alloca() : memref<6x4xi32>
    %pong = memref.alloca() : memref<24xi32>
    memref.copy %turned, %ping : memref<6x4xi32, strided<[1, 6], offset: ?>> to memref<6x4xi32>
    %flat = memref.collapse_shape %ping [[0, 1]] : memref<6x4xi32> into memref<24xi32>
    %table = memref.get_global @table : memref<2x3xi32>
    %last:2 = scf.for %pass = %c0 to %i step %c1 iter_args(%from = %flat, %to = %pong) -> (memref<24xi32>, memref<24xi32>) {
      scf.for %k = %c0 to %c24 step %c1 {
        %next = affine.apply affine_map<(k) -> ((k + 5) mod 24)>(%k)
        %x = memref.load %from[%next] : memref<24xi32>
        %r = arith.remui %pass, %c2 : index
        %c = arith.remui %k, %c3 : index
        %prime = memref.load %table[%r, %c] : memref<2x3xi32>
        %y = arith.muli %x, %prime : i32
        memref.store %y, %to[%k] : memref<24xi32>
      }
      scf.yield %to, %from : memref<24xi32>, memref<24xi32>
    }
    %grid = memref.expand_shape %last#0 [[0, 1]] output_shape [3, 8] : memref<24xi32> into memref<3x8xi32>
    %even = arith.remui %i, %c2 : index
    %is_even = arith.cmpi eq, %even, %c0 : index
    %target = arith.select %is_even, %a, %b : memref<?xi32>
    %size = memref.dim %grid, %even : memref<3x8xi32>
    %width = arith.index_cast %size : index to i32
    scf.for %k = %c0 to %c8 step %c1 {
      %x = memref.load %grid[%c2, %k] : memref<3x8xi32>
      %y = arith.addi %x, %width : i32
      %at = affine.apply affine_map<(i, k) -> (i * 24 + k)>(%i, %k)
      memref.store %y, %target[%at] : memref<?xi32>
    }
  }
  func.call @print_hash(%a) : (memref<?xi32>) -> ()
  func.call @print_hash(%b) : (memref<?xi32>) -> ()
  return
}

// m[p] = (p * seed + 3) mod 23 - 9
func.func private @fill(%m: memref<?xi32>, %seed: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %m, %c0 : memref<?xi32>
  scf.for %p = %c0 to %n step %c1 {
    %v = affine.apply affine_map<(p)[seed] -> ((p * seed + 3) mod 23 - 9)>(%p)[%seed]
    %w = arith.index_cast %v : index to i32
    memref.store %w, %m[%p] : memref<?xi32>
  }
  return
}

// Prints h, where h = h * 31 + element, wrapping.
func.func private @print_hash(%m: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %k = arith.constant 31 : i32
  %n = memref.dim %m, %c0 : memref<?xi32>
  %h = scf.for %p = %c0 to %n step %c1 iter_args(%before = %zero) -> (i32) {
    %v = memref.load %m[%p] : memref<?xi32>
    %scaled = arith.muli %before, %k : i32
    %after = arith.addi %scaled, %v : i32
    scf.yield %after : i32
  }
  vector.print %h : i32
  return
}
