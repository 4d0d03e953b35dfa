// How numbers print, complex arithmetic, and the clock.
func.func private @rtclock() -> f64

func.func @show(%z: complex<f64>) {
  %re = complex.re %z : complex<f64>
  %im = complex.im %z : complex<f64>
  %both = vector.from_elements %re, %im : vector<2xf64>
  vector.print %both : vector<2xf64>
  return
}

func.func @main() {
  %start = call @rtclock() : () -> f64
  %floats = arith.constant dense<[0.0, -0.0, 100000.0, 999999.5, 1.0e-4, 1.25e-5, 0x7F800000, 0xFFC00000]> : vector<8xf32>
  vector.print %floats : vector<8xf32>
  %half = arith.constant 1.1 : f16
  %brain = arith.constant dense<3.14159> : vector<bf16>
  %true = arith.constant true
  %narrow = arith.constant -3 : i5
  %index = index.constant -3
  vector.print %half : f16
  vector.print %brain : vector<bf16>
  vector.print %true : i1
  vector.print %narrow : i5
  vector.print %index : index
  vector.print str "text, then"
  vector.print punctuation <open>
  vector.print %true : i1 punctuation <no_punctuation>
  vector.print punctuation <close>
  vector.print punctuation <newline>

  %z = complex.constant [1.5, -2.0] : complex<f64>
  %w = complex.constant [-0.25, 0.75] : complex<f64>
  %product = complex.mul %z, %w : complex<f64>
  %quotient = complex.div %z, %w : complex<f64>
  %sum = complex.add %product, %quotient : complex<f64>
  %conjugate = complex.conj %sum : complex<f64>
  call @show(%conjugate) : (complex<f64>) -> ()
  %root = complex.sqrt %w : complex<f64>
  %exp = complex.exp %root : complex<f64>
  %log = complex.log %z : complex<f64>
  %difference = complex.sub %exp, %log : complex<f64>
  call @show(%difference) : (complex<f64>) -> ()
  %sin = complex.sin %z : complex<f64>
  %cos = complex.cos %w : complex<f64>
  %power = complex.pow %sin, %cos : complex<f64>
  call @show(%power) : (complex<f64>) -> ()
  %tan = complex.tan %z : complex<f64>
  %tanh = complex.tanh %tan : complex<f64>
  %expm1 = complex.expm1 %tanh : complex<f64>
  %log1p = complex.log1p %expm1 : complex<f64>
  %rsqrt = complex.rsqrt %log1p : complex<f64>
  %sign = complex.sign %z : complex<f64>
  %atan2 = complex.atan2 %rsqrt, %sign : complex<f64>
  call @show(%atan2) : (complex<f64>) -> ()
  %abs = complex.abs %z : complex<f64>
  %angle = complex.angle %z : complex<f64>
  %polar = complex.create %abs, %angle : complex<f64>
  %negated = complex.neg %polar : complex<f64>
  %differs = complex.neq %polar, %negated : complex<f64>
  %chosen = arith.select %differs, %negated, %polar : complex<f64>
  call @show(%chosen) : (complex<f64>) -> ()

  %end = call @rtclock() : () -> f64
  %forwards = arith.cmpf oge, %end, %start : f64
  vector.print %forwards : i1
  return
}
