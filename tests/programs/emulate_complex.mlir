// Every complex op on three pairs of numbers; prints each part to three decimal places.

memref.global "private" constant @parts : memref<3x2xf32> = dense<[[0.3, -1.2], [-2.0, 0.5], [0.01, 0.02]]>

func.func private @keep(%z: complex<f32>, %out: memref<3x21x2xf32>, %i: index, %row: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %re = complex.re %z : complex<f32>
  %im = complex.im %z : complex<f32>
  memref.store %re, %out[%i, %row, %c0] : memref<3x21x2xf32>
  memref.store %im, %out[%i, %row, %c1] : memref<3x21x2xf32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %rows = arith.constant 21 : index
  %parts = memref.get_global @parts : memref<3x2xf32>
  %out = memref.alloc() : memref<3x21x2xf32>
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
    %iterated = scf.for %k = %c0 to %c3 step %c1 iter_args(%v = %z) -> complex<f32> {
      %square = complex.mul %v, %v : complex<f32>
      %moved = complex.add %square, %w : complex<f32>
      %same = complex.eq %v, %z : complex<f32>
      %next = arith.select %same, %w, %moved : complex<f32>
      scf.yield %next : complex<f32>
    }
    %r0 = arith.constant 0 : index
    func.call @keep(%add, %out, %i, %r0) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r1 = arith.constant 1 : index
    func.call @keep(%sub, %out, %i, %r1) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r2 = arith.constant 2 : index
    func.call @keep(%mul, %out, %i, %r2) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r3 = arith.constant 3 : index
    func.call @keep(%div, %out, %i, %r3) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r4 = arith.constant 4 : index
    func.call @keep(%pow, %out, %i, %r4) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r5 = arith.constant 5 : index
    func.call @keep(%atan2, %out, %i, %r5) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r6 = arith.constant 6 : index
    func.call @keep(%neg, %out, %i, %r6) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r7 = arith.constant 7 : index
    func.call @keep(%conj, %out, %i, %r7) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r8 = arith.constant 8 : index
    func.call @keep(%sign, %out, %i, %r8) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r9 = arith.constant 9 : index
    func.call @keep(%sqrt, %out, %i, %r9) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r10 = arith.constant 10 : index
    func.call @keep(%rsqrt, %out, %i, %r10) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r11 = arith.constant 11 : index
    func.call @keep(%exp, %out, %i, %r11) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r12 = arith.constant 12 : index
    func.call @keep(%expm1, %out, %i, %r12) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r13 = arith.constant 13 : index
    func.call @keep(%log, %out, %i, %r13) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r14 = arith.constant 14 : index
    func.call @keep(%log1p, %out, %i, %r14) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r15 = arith.constant 15 : index
    func.call @keep(%sin, %out, %i, %r15) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r16 = arith.constant 16 : index
    func.call @keep(%cos, %out, %i, %r16) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r17 = arith.constant 17 : index
    func.call @keep(%tan, %out, %i, %r17) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r18 = arith.constant 18 : index
    func.call @keep(%tanh, %out, %i, %r18) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r19 = arith.constant 19 : index
    func.call @keep(%polar, %out, %i, %r19) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
    %r20 = arith.constant 20 : index
    func.call @keep(%iterated, %out, %i, %r20) : (complex<f32>, memref<3x21x2xf32>, index, index) -> ()
  }
  %thousand = arith.constant dense<1000.0> : vector<2xf32>
  scf.for %i = %c0 to %c3 step %c1 {
    scf.for %row = %c0 to %rows step %c1 {
      %z = vector.load %out[%i, %row, %c0] : memref<3x21x2xf32>, vector<2xf32>
      %scaled = arith.mulf %z, %thousand : vector<2xf32>
      %rounded = math.roundeven %scaled : vector<2xf32>
      %whole = arith.fptosi %rounded : vector<2xf32> to vector<2xi32>
      vector.print %whole : vector<2xi32>
    }
  }
  return
}
