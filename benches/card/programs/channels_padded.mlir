// A convolution of 3 by 3 over 128 channels, with the channels first and zeros around the image.
!image = memref<32x128x56x56xf32>
!filter = memref<128x128x3x3xf32>
#inside = affine_set<(y, x) : (y - 1 >= 0, 56 - y >= 0, x - 1 >= 0, 56 - x >= 0)>
func.func @channels_padded(%image: !image, %filter: !filter, %out: !image) {
  %zero = arith.constant 0.0 : f32
  affine.parallel (%n, %f, %y, %x) = (0, 0, 0, 0) to (32, 128, 56, 56) {
    affine.for %c = 0 to 128 {
      affine.for %p = 0 to 3 {
        affine.for %q = 0 to 3 {
          %row = affine.apply affine_map<(y, p) -> (y + p)>(%y, %p)
          %column = affine.apply affine_map<(x, q) -> (x + q)>(%x, %q)
          %pixel = affine.if #inside(%row, %column) -> f32 {
            %loaded = affine.load %image[%n, %c, %row - 1, %column - 1] : !image
            affine.yield %loaded : f32
          } else {
            affine.yield %zero : f32
          }
          %weight = affine.load %filter[%f, %c, %p, %q] : !filter
          %before = affine.load %out[%n, %f, %y, %x] : !image
          %product = arith.mulf %pixel, %weight fastmath<contract> : f32
          %after = arith.addf %before, %product fastmath<contract> : f32
          affine.store %after, %out[%n, %f, %y, %x] : !image
        }
      }
    }
  }
  return
}
