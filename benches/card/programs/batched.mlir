// c = max(a b + bias, 0) + residual, for each of 16 pairs of matrices.
!stack = memref<16x1024x1024xf32>
func.func @batched(%a: !stack, %b: !stack, %bias: memref<1024xf32>, %residual: !stack, %c: !stack) {
  %zero = arith.constant 0.0 : f32
  affine.parallel (%n, %i, %j) = (0, 0, 0) to (16, 1024, 1024) {
    %sum = affine.for %k = 0 to 1024 iter_args(%before = %zero) -> f32 {
      %aik = affine.load %a[%n, %i, %k] : !stack
      %bkj = affine.load %b[%n, %k, %j] : !stack
      %product = arith.mulf %aik, %bkj fastmath<contract> : f32
      %after = arith.addf %before, %product fastmath<contract> : f32
      affine.yield %after : f32
    }
    %shift = affine.load %bias[%j] : memref<1024xf32>
    %shifted = arith.addf %sum, %shift : f32
    %active = arith.maxnumf %shifted, %zero : f32
    %earlier = affine.load %residual[%n, %i, %j] : !stack
    %result = arith.addf %active, %earlier : f32
    affine.store %result, %c[%n, %i, %j] : !stack
  }
  return
}
