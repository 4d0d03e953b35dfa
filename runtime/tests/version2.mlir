// The source of version2.gpk, which every later release must run. Its functions use most kinds of host code.

memref.global "private" constant @taps : memref<2xi32> = dense<[2, 3]>
memref.global "private" @calls : memref<i64> = dense<0>

// Doubles each element `times` times.
func.func @double(%times: index, %data: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %data, %c0 : memref<?xi32>
  affine.for %t = 0 to %times {
    affine.parallel (%i) = (0) to (%n) {
      %v = affine.load %data[%i] : memref<?xi32>
      %twice = arith.addi %v, %v : i32
      affine.store %twice, %data[%i] : memref<?xi32>
    }
  }
  return
}

// Gives a matrix whose rows are `row`.
func.func @repeat(%row: memref<?xi32>, %rows: index) -> memref<?x?xi32> {
  %c0 = arith.constant 0 : index
  %n = memref.dim %row, %c0 : memref<?xi32>
  %all = memref.alloc(%rows, %n) : memref<?x?xi32>
  affine.parallel (%i, %j) = (0, 0) to (%rows, %n) {
    %v = affine.load %row[%j] : memref<?xi32>
    affine.store %v, %all[%i, %j] : memref<?x?xi32>
  }
  return %all : memref<?x?xi32>
}

// Multiplies by a constant table, through a scratch buffer that it never frees, and gives the sum.
func.func @weigh(%data: memref<?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %n = memref.dim %data, %c0 : memref<?xi32>
  %taps = memref.get_global @taps : memref<2xi32>
  %scratch = memref.alloc(%n) : memref<?xi32>
  affine.parallel (%i) = (0) to (%n) {
    %v = affine.load %data[%i] : memref<?xi32>
    %k = affine.load %taps[%i mod 2] : memref<2xi32>
    %p = arith.muli %v, %k : i32
    affine.store %p, %scratch[%i] : memref<?xi32>
  }
  %sum = affine.parallel (%i) = (0) to (%n) reduce ("addi") -> i32 {
    %v = affine.load %scratch[%i] : memref<?xi32>
    affine.yield %v : i32
  }
  return %sum : i32
}

// One launch is all that this does, so its offload has its name.
func.func @add(%from: memref<?xi32>, %to: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %to, %c0 : memref<?xi32>
  affine.parallel (%i) = (0) to (%n) {
    %a = affine.load %from[%i] : memref<?xi32>
    %b = affine.load %to[%i] : memref<?xi32>
    %sum = arith.addi %a, %b : i32
    affine.store %sum, %to[%i] : memref<?xi32>
  }
  return
}

// Gives how often it has been called.
func.func @count() -> i64 {
  %calls = memref.get_global @calls : memref<i64>
  %one = arith.constant 1 : i64
  %old = memref.load %calls[] : memref<i64>
  %new = arith.addi %old, %one : i64
  memref.store %new, %calls[] : memref<i64>
  return %new : i64
}

// Gives what is not its own to give away: a constant, its argument, a view of that, and one array twice.
func.func @alias(%x: memref<2x3xi32>)
    -> (memref<2xi32>, memref<2x3xi32>, memref<3x2xi32, strided<[1, 3]>>, memref<2xi32>, memref<2xi32>) {
  %taps = memref.get_global @taps : memref<2xi32>
  %turned = memref.transpose %x (i, j) -> (j, i) : memref<2x3xi32> to memref<3x2xi32, strided<[1, 3]>>
  %own = memref.alloc() : memref<2xi32>
  memref.copy %taps, %own : memref<2xi32> to memref<2xi32>
  return %taps, %x, %turned, %own, %own
    : memref<2xi32>, memref<2x3xi32>, memref<3x2xi32, strided<[1, 3]>>, memref<2xi32>, memref<2xi32>
}

// The host swaps two elements, the first of them `data[at]`.
func.func @swap(%data: memref<?xi32, strided<[2], offset: 1>>, %at: index) {
  %c0 = arith.constant 0 : index
  %a = memref.load %data[%at] : memref<?xi32, strided<[2], offset: 1>>
  %b = memref.load %data[%c0] : memref<?xi32, strided<[2], offset: 1>>
  memref.store %a, %data[%c0] : memref<?xi32, strided<[2], offset: 1>>
  memref.store %b, %data[%at] : memref<?xi32, strided<[2], offset: 1>>
  return
}

func.func @mix(%z: complex<f32>, %v: vector<2xf64>, %flag: i1) -> (complex<f32>, vector<2xf64>, f32) {
  %root = complex.sqrt %z : complex<f32>
  %negated = arith.negf %v : vector<2xf64>
  %chosen = arith.select %flag, %negated, %v : vector<2xf64>
  %size = complex.abs %z : complex<f32>
  return %root, %chosen, %size : complex<f32>, vector<2xf64>, f32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %fixed = memref.alloca() : memref<3xi32>
  %start = arith.constant dense<[1, 2, 3]> : vector<3xi32>
  vector.store %start, %fixed[%c0] : memref<3xi32>, vector<3xi32>
  %row = memref.cast %fixed : memref<3xi32> to memref<?xi32>
  call @double(%c2, %row) : (index, memref<?xi32>) -> ()
  %all = call @repeat(%row, %c2) : (memref<?xi32>, index) -> memref<?x?xi32>
  %flat = memref.collapse_shape %all [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  %sum = call @weigh(%flat) : (memref<?xi32>) -> i32
  vector.print %sum : i32
  %read = vector.load %flat[%c2] : memref<?xi32>, vector<3xi32>
  vector.print %read : vector<3xi32>
  %picked = vector.extract %read[%c2] : i32 from vector<3xi32>
  %real = arith.sitofp %picked : i32 to f64
  %erfc = math.erfc %real : f64
  gpu.printf "%d %.3e\n", %picked, %erfc : i32, f64
  memref.dealloc %all : memref<?x?xi32>
  return
}
