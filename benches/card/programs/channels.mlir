// A convolution of 3 by 3 over 128 channels, with the channels last.
!image = memref<32x58x58x128xf32>
!filter = memref<3x3x128x128xf32>
!out = memref<32x56x56x128xf32>
func.func @channels(%image: !image, %filter: !filter, %out: !out) {
  affine.parallel (%n, %y, %x, %f) = (0, 0, 0, 0) to (32, 56, 56, 128) {
    affine.for %p = 0 to 3 {
      affine.for %q = 0 to 3 {
        affine.for %c = 0 to 128 {
          %pixel = affine.load %image[%n, %y + %p, %x + %q, %c] : !image
          %weight = affine.load %filter[%p, %q, %c, %f] : !filter
          %before = affine.load %out[%n, %y, %x, %f] : !out
          %product = arith.mulf %pixel, %weight fastmath<contract> : f32
          %after = arith.addf %before, %product fastmath<contract> : f32
          affine.store %after, %out[%n, %y, %x, %f] : !out
        }
      }
    }
  }
  return
}
