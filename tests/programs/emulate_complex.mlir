// Every complex op on three pairs of numbers; prints each part to three decimal places.

memref.global "private" constant @parts : memref<3x2xf32> = dense<[[0.3, -1.2], [-2.0, 0.5], [0.01, 0.02]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %rows = arith.constant 21 : index
  %parts = memref.get_global @parts : memref<3x2xf32>
  %out = memref.alloc() : memref<3x21xcomplex<f32>>
  scf.parallel (%i) = (%c0) to (%c3) step (%c1) {
    %re = memref.load %parts[%i, %c0] : memref<3x2xf32>
    %im = memref.load %parts[%i, %c1] : memref<3x2xf32>
    %z = complex.create %re, %im : complex<f32>
    %w = complex.constant [0.75 : f32, 1.5 : f32] : complex<f32>
    %add = complex.add %z, %w : complex<f32>
    %sub = complex.sub %z, %w : complex<f32>
    %mul = complex.mul %z, %w : complex<f32>
    %div = complex.div %z, %w : complex<f32>
    %pow = complex.pow %z, %w : complex<f32>
    %atan2 = complex.atan2 %z, %w : complex<f32>
    %neg = complex.neg %z : complex<f32>
    %conj = complex.conj %z : complex<f32>
    %sign = complex.sign %z : complex<f32>
    %sqrt = complex.sqrt %z : complex<f32>
    %rsqrt = complex.rsqrt %z : complex<f32>
    %exp = complex.exp %z : complex<f32>
    %expm1 = complex.expm1 %z : complex<f32>
    %log = complex.log %z : complex<f32>
    %log1p = complex.log1p %z : complex<f32>
    %sin = complex.sin %z : complex<f32>
    %cos = complex.cos %z : complex<f32>
    %tan = complex.tan %z : complex<f32>
    %tanh = complex.tanh %z : complex<f32>
    %abs = complex.abs %z : complex<f32>
    %angle = complex.angle %z : complex<f32>
    %polar = complex.create %abs, %angle : complex<f32>
    memref.store %z, %out[%i, %c0] : memref<3x21xcomplex<f32>>
    %reloaded = memref.load %out[%i, %c0] : memref<3x21xcomplex<f32>>
    %iterated = scf.for %k = %c0 to %c3 step %c1 iter_args(%v = %reloaded) -> complex<f32> {
      %square = complex.mul %v, %v : complex<f32>
      %moved = complex.add %square, %w : complex<f32>
      %same = complex.eq %v, %z : complex<f32>
      %next = arith.select %same, %w, %moved : complex<f32>
      scf.yield %next : complex<f32>
    }
    %r0 = arith.constant 0 : index
    memref.store %add, %out[%i, %r0] : memref<3x21xcomplex<f32>>
    %r1 = arith.constant 1 : index
    memref.store %sub, %out[%i, %r1] : memref<3x21xcomplex<f32>>
    %r2 = arith.constant 2 : index
    memref.store %mul, %out[%i, %r2] : memref<3x21xcomplex<f32>>
    %r3 = arith.constant 3 : index
    memref.store %div, %out[%i, %r3] : memref<3x21xcomplex<f32>>
    %r4 = arith.constant 4 : index
    memref.store %pow, %out[%i, %r4] : memref<3x21xcomplex<f32>>
    %r5 = arith.constant 5 : index
    memref.store %atan2, %out[%i, %r5] : memref<3x21xcomplex<f32>>
    %r6 = arith.constant 6 : index
    memref.store %neg, %out[%i, %r6] : memref<3x21xcomplex<f32>>
    %r7 = arith.constant 7 : index
    memref.store %conj, %out[%i, %r7] : memref<3x21xcomplex<f32>>
    %r8 = arith.constant 8 : index
    memref.store %sign, %out[%i, %r8] : memref<3x21xcomplex<f32>>
    %r9 = arith.constant 9 : index
    memref.store %sqrt, %out[%i, %r9] : memref<3x21xcomplex<f32>>
    %r10 = arith.constant 10 : index
    memref.store %rsqrt, %out[%i, %r10] : memref<3x21xcomplex<f32>>
    %r11 = arith.constant 11 : index
    memref.store %exp, %out[%i, %r11] : memref<3x21xcomplex<f32>>
    %r12 = arith.constant 12 : index
    memref.store %expm1, %out[%i, %r12] : memref<3x21xcomplex<f32>>
    %r13 = arith.constant 13 : index
    memref.store %log, %out[%i, %r13] : memref<3x21xcomplex<f32>>
    %r14 = arith.constant 14 : index
    memref.store %log1p, %out[%i, %r14] : memref<3x21xcomplex<f32>>
    %r15 = arith.constant 15 : index
    memref.store %sin, %out[%i, %r15] : memref<3x21xcomplex<f32>>
    %r16 = arith.constant 16 : index
    memref.store %cos, %out[%i, %r16] : memref<3x21xcomplex<f32>>
    %r17 = arith.constant 17 : index
    memref.store %tan, %out[%i, %r17] : memref<3x21xcomplex<f32>>
    %r18 = arith.constant 18 : index
    memref.store %tanh, %out[%i, %r18] : memref<3x21xcomplex<f32>>
    %r19 = arith.constant 19 : index
    memref.store %polar, %out[%i, %r19] : memref<3x21xcomplex<f32>>
    %r20 = arith.constant 20 : index
    memref.store %iterated, %out[%i, %r20] : memref<3x21xcomplex<f32>>
  }
  %thousand = arith.constant dense<1000.0> : vector<2xf32>
  scf.for %i = %c0 to %c3 step %c1 {
    scf.for %row = %c0 to %rows step %c1 {
      %z = memref.load %out[%i, %row] : memref<3x21xcomplex<f32>>
      %re = complex.re %z : complex<f32>
      %im = complex.im %z : complex<f32>
      %pair = vector.from_elements %re, %im : vector<2xf32>
      %scaled = arith.mulf %pair, %thousand : vector<2xf32>
      %rounded = math.roundeven %scaled : vector<2xf32>
      %whole = arith.fptosi %rounded : vector<2xf32> to vector<2xi32>
      vector.print %whole : vector<2xi32>
    }
  }
  return
}
