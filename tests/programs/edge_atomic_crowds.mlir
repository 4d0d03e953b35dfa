// The lanes of a subgroup add to few f64 elements, in a block of several rows, while some of them stay out.
// Every partial sum is exact. The last element only ever gets -0, and must keep its sign.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c7 = arith.constant 7 : index
  %c32 = arith.constant 32 : index
  %minus_zero = arith.constant -0.0 : f64
  %sums = memref.alloc() : memref<5xf64>
  scf.for %i = %c0 to %c5 step %c1 {
    memref.store %minus_zero, %sums[%i] : memref<5xf64>
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c3, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c2, %sz = %c2) {
    %id = affine.apply affine_map<(x, y, z, b) -> (x + 32 * y + 64 * z + 128 * b)>(%tx, %ty, %tz, %bx)
    %slot = affine.apply affine_map<(i) -> (i floordiv 5 mod 4)>(%id)
    %whole = arith.index_cast %id : index to i32
    %small = arith.sitofp %whole : i32 to f64
    %large = arith.constant 8589934592.0 : f64
    %term = arith.addf %small, %large : f64
    %rest = arith.remui %id, %c7 : index
    %takes_part = arith.cmpi ne, %rest, %c0 : index
    scf.if %takes_part {
      %old = memref.atomic_rmw addf %term, %sums[%slot] : (f64, memref<5xf64>) -> f64
    }
    %zero = memref.atomic_rmw addf %minus_zero, %sums[%c4] : (f64, memref<5xf64>) -> f64
    gpu.terminator
  }
  scf.for %i = %c0 to %c5 step %c1 {
    %sum = memref.load %sums[%i] : memref<5xf64>
    %bits = arith.bitcast %sum : f64 to i64
    vector.print %bits : i64
  }
  memref.dealloc %sums : memref<5xf64>
  return
}
