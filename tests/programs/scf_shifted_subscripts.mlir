// Subscripts that add values which only the launch knows, with every alignment of the loaded and the stored array.
func.func @scale(%from: memref<?xi32>, %to: memref<?xi32>, %n: index, %p: index, %q: index) {
  affine.parallel (%i) = (0) to (symbol(%n)) {
    %x = affine.load %from[%i + symbol(%p) + 1] : memref<?xi32>
    %old = affine.load %to[%i + symbol(%q)] : memref<?xi32>
    %sum = arith.addi %x, %old : i32
    affine.store %sum, %to[%i + symbol(%q)] : memref<?xi32>
  }
  return
}

func.func @stencil(%from: memref<?x?xi32>, %to: memref<?x?xi32>, %n: index, %p: index, %q: index) {
  affine.parallel (%i, %j) = (1, 1) to (63, symbol(%n)) {
    %up = affine.load %from[%i - 1, %j + symbol(%p)] : memref<?x?xi32>
    %down = affine.load %from[%i + 1, %j + symbol(%p)] : memref<?x?xi32>
    %left = affine.load %from[%i, %j + symbol(%p) - 1] : memref<?x?xi32>
    %right = affine.load %from[%i, %j + symbol(%p) + 1] : memref<?x?xi32>
    %vertical = arith.addi %up, %down : i32
    %horizontal = arith.subi %left, %right : i32
    %sum = arith.xori %vertical, %horizontal : i32
    affine.store %sum, %to[%i, %j + symbol(%q) + 2] : memref<?x?xi32>
  }
  return
}

func.func @row_sums(%from: memref<?x?xi32>, %to: memref<?xi32>, %n: index, %p: index, %q: index) {
  %zero = arith.constant 0 : i32
  affine.parallel (%i) = (0) to (64) {
    %total = affine.for %j = 0 to %n iter_args(%sum = %zero) -> i32 {
      %x = affine.load %from[%i, %j + symbol(%p) + 1] : memref<?x?xi32>
      %doubled = arith.addi %sum, %sum : i32
      %next = arith.xori %doubled, %x : i32
      affine.yield %next : i32
    }
    affine.store %total, %to[%i + symbol(%q)] : memref<?xi32>
  }
  return
}

func.func @hash(%values: memref<?xi32>, %start: i32) -> i32 {
  %factor = arith.constant 31 : i32
  %hash = affine.for %i = 0 to 17408 iter_args(%sum = %start) -> i32 {
    %x = affine.load %values[%i] : memref<?xi32>
    %scaled = arith.muli %sum, %factor : i32
    %next = arith.addi %scaled, %x : i32
    affine.yield %next : i32
  }
  return %hash : i32
}

func.func @main() {
  %zero = arith.constant 0 : i32
  %c256 = arith.constant 256 : index
  %from = memref.alloc() : memref<17408xi32>
  %to = memref.alloc() : memref<17408xi32>
  affine.for %i = 0 to 17408 {
    %number = arith.index_cast %i : index to i32
    %square = arith.muli %number, %number : i32
    affine.store %square, %from[%i] : memref<17408xi32>
    affine.store %zero, %to[%i] : memref<17408xi32>
  }
  %flat_from = memref.cast %from : memref<17408xi32> to memref<?xi32>
  %flat_to = memref.cast %to : memref<17408xi32> to memref<?xi32>
  %rows_from = memref.expand_shape %from [[0, 1]] output_shape [64, 272] : memref<17408xi32> into memref<64x272xi32>
  %rows_to = memref.expand_shape %to [[0, 1]] output_shape [64, 272] : memref<17408xi32> into memref<64x272xi32>
  %grid_from = memref.cast %rows_from : memref<64x272xi32> to memref<?x?xi32>
  %grid_to = memref.cast %rows_to : memref<64x272xi32> to memref<?x?xi32>
  affine.for %p = 0 to 4 {
    %all = affine.for %q = 0 to 4 iter_args(%hash = %zero) -> i32 {
      %long = affine.apply affine_map<(p) -> (17000 + p)>(%p)
      func.call @scale(%flat_from, %flat_to, %long, %p, %q) : (memref<?xi32>, memref<?xi32>, index, index, index) -> ()
      %first = func.call @hash(%flat_to, %hash) : (memref<?xi32>, i32) -> i32
      func.call @stencil(%grid_from, %grid_to, %c256, %p, %q) : (memref<?x?xi32>, memref<?x?xi32>, index, index, index) -> ()
      func.call @row_sums(%grid_from, %flat_to, %c256, %p, %q) : (memref<?x?xi32>, memref<?xi32>, index, index, index) -> ()
      %second = func.call @hash(%flat_to, %first) : (memref<?xi32>, i32) -> i32
      affine.yield %second : i32
    }
    vector.print %all : i32
  }
  return
}
