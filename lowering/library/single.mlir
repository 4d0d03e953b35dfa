// Shorter forms of the commonest functions, for f32 alone. `@exp_single` is what `math.exp` becomes at that type.

// A result that would be subnormal is zero, as a GPU's own arithmetic would leave it.
func.func private @exp_single(%x: !float) -> !float {
  %log2e = arith.constant #log2e
  %ln2_head = arith.constant #ln2_head
  %ln2_tail = arith.constant #ln2_tail
  %fraction_width = arith.constant #fraction_width
  %one = arith.constant 1.0 : !float
  %zero = arith.constant 0.0 : !float
  %inf = arith.constant #inf
  %least = arith.constant -87.33654 : !float // the first and last x whose results are normal
  %greatest = arith.constant 88.72283 : !float
  // Adding 1.5 * 2^23 rounds to a whole number k, and leaves that in the low bits.
  %rounder = arith.constant 12582912.0 : !float
  %rounded = math.fma %x, %log2e, %rounder fastmath<contract> : !float
  %minus_k = arith.subf %rounder, %rounded : !float
  // r = x - k * ln2_head - k * ln2_tail
  %0 = math.fma %minus_k, %ln2_head, %x fastmath<contract> : !float
  %r = math.fma %minus_k, %ln2_tail, %0 fastmath<contract> : !float
  // power = mad(mad(polynomial(exp_series, r), r, 1.0), r, 1.0)
  %1 = gangplank.polynomial %r {coefficients = #exp_series} : !float
  %2 = math.fma %1, %r, %one fastmath<contract> : !float
  %power = math.fma %2, %r, %one fastmath<contract> : !float
  // scaled = bitcast(bitcast(power) + (bitcast(rounded) << fraction_width))
  %3 = arith.bitcast %rounded : !float to !bits
  %4 = arith.shli %3, %fraction_width : !bits
  %5 = arith.bitcast %power : !float to !bits
  %6 = arith.addi %5, %4 : !bits
  %scaled = arith.bitcast %6 : !bits to !float
  // return 0.0 if x < least else scaled if x <= greatest else x + inf
  %7 = arith.cmpf ole, %x, %greatest : !float
  %8 = arith.addf %x, %inf : !float
  %9 = arith.select %7, %scaled, %8 : !float
  %10 = arith.cmpf olt, %x, %least : !float
  %11 = arith.select %10, %zero, %9 : !float
  return %11 : !float
}

func.func private @log_single(%x: !float) -> !float {
  %implicit = arith.constant #implicit
  %sqrt_half = arith.constant #sqrt_half
  %infinite = arith.constant #infinite
  %quiet_nan = arith.constant #quiet_nan
  %magnitude = arith.constant #magnitude
  %one = arith.constant 1.0 : !float
  %b0 = arith.constant 0 : !bits
  %exponent = arith.constant 0xFF800000 : !bits // with the sign
  %subnormal_bias = arith.constant 0x4A800000 : !bits // 149 in the exponent's place
  %scaled_ln2 = arith.constant 8.2629583e-08 : !float // ln(2) / 2^23
  %minus_inf = arith.constant 0xFF800000 : !float
  %raw = arith.bitcast %x : !float to !bits
  // A conversion normalizes a subnormal even where arithmetic would flush it. Its exponent then runs into the sign.
  // normal = bitcast(sitofp(raw)) - subnormal_bias if ult(raw, implicit) else raw
  %0 = arith.sitofp %raw : !bits to !float
  %1 = arith.bitcast %0 : !float to !bits
  %2 = arith.subi %1, %subnormal_bias : !bits
  %3 = arith.cmpi ult, %raw, %implicit : !bits
  %normal = arith.select %3, %2, %raw : !bits
  // x = 2^k * m, with m from sqrt(1/2) to sqrt(2). k stays in the exponent's place.
  %4 = arith.subi %normal, %sqrt_half : !bits
  %k = arith.andi %4, %exponent : !bits
  %5 = arith.subi %normal, %k : !bits
  %m = arith.bitcast %5 : !bits to !float
  // As in `@log_reduced`. The result of a call would cost an instruction to hide from the driver.
  %f = arith.subf %m, %one : !float
  %divisor = arith.addf %m, %one : !float
  %s = arith.divf %f, %divisor {gangplank.moderate} : !float
  %z = arith.mulf %s, %s : !float
  %series = gangplank.polynomial %z {coefficients = #log_series} : !float
  %minus_f = arith.negf %f : !float
  %6 = math.fma %z, %series, %minus_f fastmath<contract> : !float
  %log_m = math.fma %s, %6, %f fastmath<contract> : !float
  // result = mad(sitofp(k), scaled_ln2, log_m)
  %7 = arith.sitofp %k : !bits to !float
  %result = math.fma %7, %scaled_ln2, %log_m fastmath<contract> : !float
  // Infinity and NaN stay, and whatever is negative becomes NaN.
  %8 = arith.minui %raw, %quiet_nan : !bits
  %beyond = arith.bitcast %8 : !bits to !float
  // return -inf if raw & magnitude == 0 else result if ult(raw, infinite) else beyond
  %9 = arith.cmpi ult, %raw, %infinite : !bits
  %10 = arith.select %9, %result, %beyond : !float
  %11 = arith.andi %raw, %magnitude : !bits
  %12 = arith.cmpi eq, %11, %b0 : !bits
  %13 = arith.select %12, %minus_inf, %10 : !float
  return %13 : !float
}
