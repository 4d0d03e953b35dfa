// Products on matrix units, or their emulation: by the `subgroup_mma` ops, and by a plain nest of ragged sizes.
!a = !gpu.mma_matrix<16x8xf16, "AOp">
!b = !gpu.mma_matrix<8x8xf16, "BOp">
!c = !gpu.mma_matrix<16x8xf32, "COp">

// Each run of 32 threads adds to its half of %d, in place.
func.func @by_hand(%x: memref<40x24xf16>, %d: memref<32x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c24 = arith.constant 24 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %row = affine.apply affine_map<(t) -> (t floordiv 32 * 16)>(%tx)
    %old = gpu.subgroup_mma_load_matrix %d[%row, %c0] {leadDimension = 8 : index} : memref<32x8xf32> -> !c
    %sum = scf.for %k = %c0 to %c24 step %c8 iter_args(%so_far = %old) -> !c {
      %a = gpu.subgroup_mma_load_matrix %x[%row, %k] {leadDimension = 24 : index} : memref<40x24xf16> -> !a
      %b = gpu.subgroup_mma_load_matrix %x[%c1, %k] {leadDimension = 24 : index, transpose} : memref<40x24xf16> -> !b
      %next = gpu.subgroup_mma_compute %a, %b, %so_far : !a, !b -> !c
      scf.yield %next : !c
    }
    %half = arith.constant 0.5 : f32
    %halves = gpu.subgroup_mma_constant_matrix %half : !c
    %new = gpu.subgroup_mma_elementwise mulf %sum, %halves : (!c, !c) -> !c
    gpu.subgroup_mma_store_matrix %new, %d[%row, %c0] {leadDimension = 8 : index} : !c, memref<32x8xf32>
    gpu.terminator
  }
  return
}

// e[i, j] = max(0, 1 + the sum over k of x[i, k] x[k + 2, j + 1]), for 37 x 17 x 19.
func.func @plain(%x: memref<40x24xf16>, %e: memref<37x17xf32>) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  affine.parallel (%i, %j) = (0, 0) to (37, 17) {
    %dot = affine.for %k = 0 to 19 iter_args(%sum = %one) -> f32 {
      %a = affine.load %x[%i, %k] : memref<40x24xf16>
      %b = affine.load %x[%k + 2, %j + 1] : memref<40x24xf16>
      %wide_a = arith.extf %a : f16 to f32
      %wide_b = arith.extf %b : f16 to f32
      %product = arith.mulf %wide_a, %wide_b : f32
      %next = arith.addf %sum, %product fastmath<reassoc> : f32
      affine.yield %next : f32
    }
    %positive = arith.maximumf %dot, %zero : f32
    affine.store %positive, %e[%i, %j] : memref<37x17xf32>
  }
  return
}

func.func @main() {
  %x = memref.alloc() : memref<40x24xf16>
  %d = memref.alloc() : memref<32x8xf32>
  %e = memref.alloc() : memref<37x17xf32>
  affine.for %r = 0 to 40 {
    affine.for %c = 0 to 24 {
      %k = affine.apply affine_map<(r, c) -> ((r * 7 + c * 3 + r floordiv 3) mod 11 - 4)>(%r, %c)
      %i = arith.index_cast %k : index to i32
      %h = arith.sitofp %i : i32 to f16
      affine.store %h, %x[%r, %c] : memref<40x24xf16>
    }
  }
  affine.for %r = 0 to 32 {
    affine.for %c = 0 to 8 {
      %i = arith.index_cast %r : index to i32
      %f = arith.sitofp %i : i32 to f32
      affine.store %f, %d[%r, %c] : memref<32x8xf32>
    }
  }
  call @by_hand(%x, %d) : (memref<40x24xf16>, memref<32x8xf32>) -> ()
  call @plain(%x, %e) : (memref<40x24xf16>, memref<37x17xf32>) -> ()
  affine.for %r = 1 to 32 step 10 {
    %found = affine.vector_load %d[%r, 0] : memref<32x8xf32>, vector<8xf32>
    vector.print %found : vector<8xf32>
  }
  affine.for %r = 0 to 37 step 9 {
    %found = affine.vector_load %e[%r, 0] : memref<37x17xf32>, vector<17xf32>
    vector.print %found : vector<17xf32>
  }
  return
}
