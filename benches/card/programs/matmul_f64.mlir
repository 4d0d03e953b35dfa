// c = a b, in f64.
func.func @matmul_f64(%a: memref<4096x4096xf64>, %b: memref<4096x4096xf64>, %c: memref<4096x4096xf64>) {
  %zero = arith.constant 0.0 : f64
  affine.parallel (%i, %j) = (0, 0) to (4096, 4096) {
    %sum = affine.for %k = 0 to 4096 iter_args(%before = %zero) -> f64 {
      %aik = affine.load %a[%i, %k] : memref<4096x4096xf64>
      %bkj = affine.load %b[%k, %j] : memref<4096x4096xf64>
      %product = arith.mulf %aik, %bkj fastmath<contract> : f64
      %after = arith.addf %before, %product fastmath<contract> : f64
      affine.yield %after : f64
    }
    affine.store %sum, %c[%i, %j] : memref<4096x4096xf64>
  }
  return
}
