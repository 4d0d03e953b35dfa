// A recurrence down each column, with a private array whose size only the launch knows.
func.func @private_columns(%a: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %half = arith.constant 0.5 : f32
  %levels = memref.dim %a, %c0 : memref<?x?xf32>
  %columns = memref.dim %a, %c1 : memref<?x?xf32>
  affine.parallel (%i) = (0) to (symbol(%columns)) {
    %w = memref.alloca(%levels) : memref<?xf32>
    %last = affine.for %k = 0 to %levels iter_args(%before = %zero) -> f32 {
      %aki = affine.load %a[%k, %i] : memref<?x?xf32>
      %damped = arith.mulf %before, %half : f32
      %after = arith.addf %damped, %aki : f32
      affine.store %after, %w[%k] : memref<?xf32>
      affine.yield %after : f32
    }
    affine.for %k = 0 to %levels {
      %wk = affine.load %w[symbol(%levels) - 1 - %k] : memref<?xf32>
      affine.store %wk, %a[%k, %i] : memref<?x?xf32>
    }
  }
  return
}
