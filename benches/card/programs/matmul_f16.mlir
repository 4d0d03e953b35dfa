// c = a b, for operands in f16 and sums in f32.
func.func @matmul_f16(%a: memref<4096x4096xf16>, %b: memref<4096x4096xf16>, %c: memref<4096x4096xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.parallel (%i, %j) = (0, 0) to (4096, 4096) {
    %sum = affine.for %k = 0 to 4096 iter_args(%before = %zero) -> f32 {
      %aik = affine.load %a[%i, %k] : memref<4096x4096xf16>
      %bkj = affine.load %b[%k, %j] : memref<4096x4096xf16>
      %lhs = arith.extf %aik : f16 to f32
      %rhs = arith.extf %bkj : f16 to f32
      %product = arith.mulf %lhs, %rhs fastmath<contract> : f32
      %after = arith.addf %before, %product fastmath<contract> : f32
      affine.yield %after : f32
    }
    affine.store %sum, %c[%i, %j] : memref<4096x4096xf32>
  }
  return
}
