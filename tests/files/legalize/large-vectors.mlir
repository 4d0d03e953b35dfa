// RUN: gangplank run %s --device cpu | FileCheck %s
// RUN: gangplank run %s --device vulkan | FileCheck %s

// CHECK: ( 24, 192, 192, -32, 360, -88, 192, 24, 192, 192, -32, 360, -88, 192, 24, 192 )
// CHECK: ( 15, -9, 37, 55, 24, -14, 18, 15, -9, 37, 55, 24, -14, 18, 15, -9 )

// One thread multiplies 16 x 16 tiles: a transposed one, one that reaches past its array, and two that a loop swaps.
#maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
#by_vector = [affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (k)>, affine_map<(m, k) -> (m)>]
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %a = memref.alloc() : memref<20x16xf32>
  %d = memref.alloc() : memref<13x16xf32>
  %y = memref.alloc() : memref<16xf32>
  affine.for %r = 0 to 20 {
    affine.for %c = 0 to 16 {
      %k = affine.apply affine_map<(r, c) -> ((r * 3 + c) mod 7 - 2)>(%r, %c)
      %i = arith.index_cast %k : index to i32
      %x = arith.sitofp %i : i32 to f32
      affine.store %x, %a[%r, %c] : memref<20x16xf32>
    }
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %pad = arith.constant 2.0 : f32
    %zero = arith.constant dense<0.0> : vector<16x16xf32>
    %ragged = vector.transfer_read %a[%c6, %c0], %pad : memref<20x16xf32>, vector<16x16xf32>
    %turned = vector.transfer_read %a[%c0, %c0], %pad {in_bounds = [true, true], permutation_map = affine_map<(r, c) -> (c, r)>}
        : memref<20x16xf32>, vector<16x16xf32>
    %last:3 = scf.for %round = %c0 to %c3 step %c1 iter_args(%sum = %zero, %left = %ragged, %right = %turned)
        -> (vector<16x16xf32>, vector<16x16xf32>, vector<16x16xf32>) {
      %next = vector.contract {indexing_maps = #maps, iterator_types = ["parallel", "parallel", "reduction"]} %left, %right, %sum
          : vector<16x16xf32>, vector<16x16xf32> into vector<16x16xf32>
      scf.yield %next, %right, %left : vector<16x16xf32>, vector<16x16xf32>, vector<16x16xf32>
    }
    %twos = vector.broadcast %pad : f32 to vector<16x16xf32>
    %scaled = arith.mulf %last#0, %twos : vector<16x16xf32>
    vector.transfer_write %scaled, %d[%c0, %c0] : vector<16x16xf32>, memref<13x16xf32>
    %row = vector.load %a[%c1, %c0] : memref<20x16xf32>, vector<16xf32>
    %image = vector.contract {indexing_maps = #by_vector, iterator_types = ["parallel", "reduction"]} %last#1, %row, %row
        : vector<16x16xf32>, vector<16xf32> into vector<16xf32>
    vector.store %image, %y[%c0] : memref<16xf32>, vector<16xf32>
    gpu.terminator
  }
  %c12 = arith.constant 12 : index
  %bottom = vector.load %d[%c12, %c0] : memref<13x16xf32>, vector<16xf32>
  vector.print %bottom : vector<16xf32>
  %all = vector.load %y[%c0] : memref<16xf32>, vector<16xf32>
  vector.print %all : vector<16xf32>
  return
}
