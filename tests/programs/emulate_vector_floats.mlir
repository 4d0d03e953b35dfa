// Scans, integer powers, f16 math, a broadcasting transfer and masks on vector<2x4xf32>, stored to a memref of such vectors.

memref.global @v : memref<8xf32> = dense<[1.5, -2.0, 3.0, 0.25, 5.0, -6.0, 7.0, 8.0]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = memref.get_global @v : memref<8xf32>
  %o = memref.alloc() : memref<8xvector<2x4xf32>>
  scf.parallel (%i) = (%c0) to (%c1) step (%c1) {
    %l = vector.load %v[%i] : memref<8xf32>, vector<8xf32>
    %m = vector.shape_cast %l : vector<8xf32> to vector<2x4xf32>
    %init = arith.constant dense<[10.0, 20.0]> : vector<2xf32>
    %s:2 = vector.scan <add>, %m, %init {inclusive = true, reduction_dim = 1} : vector<2x4xf32>, vector<2xf32>
    %t:2 = vector.scan <mul>, %m, %init {inclusive = false, reduction_dim = 1} : vector<2x4xf32>, vector<2xf32>
    %e = vector.shuffle %s#1, %t#1 [0, 1, 2, 3, 0, 1, 2, 3] : vector<2xf32>, vector<2xf32>
    %ee = vector.shape_cast %e : vector<8xf32> to vector<2x4xf32>
    %k = arith.constant dense<[[0, 1, 2, -3], [5, -1, 7, 2]]> : vector<2x4xi32>
    %kk = arith.fptosi %m : vector<2x4xf32> to vector<2x4xi8>
    %p = math.fpowi %m, %k : vector<2x4xf32>, vector<2x4xi32>
    %q = math.fpowi %m, %kk : vector<2x4xf32>, vector<2x4xi8>
    %h = arith.truncf %m : vector<2x4xf32> to vector<2x4xf16>
    %sn, %cs = math.sincos %h : vector<2x4xf16>
    %nn = math.isnormal %h : vector<2x4xf16>
    %sel = arith.select %nn, %sn, %cs : vector<2x4xi1>, vector<2x4xf16>
    %x = arith.extf %sel : vector<2x4xf16> to vector<2x4xf32>
    %pad = arith.constant 9.0 : f32
    %c6 = arith.constant 6 : index
    %b = vector.transfer_read %v[%c6], %pad {in_bounds = [true, false], permutation_map = affine_map<(i) -> (0, i)>} : memref<8xf32>, vector<2x4xf32>
    %z = vector.broadcast %pad : f32 to vector<f32>
    %zz = vector.extract %z[] : f32 from vector<f32>
    %cm = vector.constant_mask [1, 3] : vector<2x4xi1>
    %zb = vector.broadcast %zz : f32 to vector<2x4xf32>
    %y = arith.select %cm, %zb, %m : vector<2x4xi1>, vector<2x4xf32>
    affine.store %s#0, %o[0] : memref<8xvector<2x4xf32>>
    affine.store %t#0, %o[1] : memref<8xvector<2x4xf32>>
    affine.store %ee, %o[2] : memref<8xvector<2x4xf32>>
    affine.store %p, %o[3] : memref<8xvector<2x4xf32>>
    affine.store %q, %o[4] : memref<8xvector<2x4xf32>>
    affine.store %x, %o[5] : memref<8xvector<2x4xf32>>
    affine.store %b, %o[6] : memref<8xvector<2x4xf32>>
    affine.store %y, %o[7] : memref<8xvector<2x4xf32>>
  }
  affine.for %i = 0 to 8 {
    %r = affine.load %o[%i] : memref<8xvector<2x4xf32>>
    vector.print %r : vector<2x4xf32>
  }
  return
}
