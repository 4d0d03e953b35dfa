// Logarithms and inverse hyperbolic functions.

// k and m such that x = 2^k * m, with m from sqrt(1/2) to sqrt(2). x is positive.
func.func private @log_parts(%x: !float) -> (i32, !float) {
  %implicit = arith.constant #implicit
  %sqrt_half = arith.constant #sqrt_half
  %fraction_width = arith.constant #fraction_width
  %subnormal_exponent = arith.constant #subnormal_exponent
  %c0 = arith.constant 0 : i32
  %fraction = arith.constant #fraction
  %raw = arith.bitcast %x : !float to !bits
  // A conversion normalizes a subnormal even where arithmetic would flush it.
  %subnormal = arith.cmpi ult, %raw, %implicit : !bits
  // normal = bitcast(sitofp(raw)) if subnormal else raw
  %0 = arith.sitofp %raw : !bits to !float
  %1 = arith.bitcast %0 : !float to !bits
  %normal = arith.select %subnormal, %1, %raw : !bits
  %shifted = arith.subi %normal, %sqrt_half : !bits
  // k = i32(shrsi(shifted, fraction_width)) + (subnormal_exponent if subnormal else 0)
  %2 = arith.shrsi %shifted, %fraction_width : !bits
  %3 = func.call @resize(%2) : (!bits) -> i32
  %4 = arith.select %subnormal, %subnormal_exponent, %c0 : i32
  %k = arith.addi %3, %4 : i32
  // return k, bitcast((shifted & fraction) + sqrt_half)
  %5 = arith.andi %shifted, %fraction : !bits
  %6 = arith.addi %5, %sqrt_half : !bits
  %7 = arith.bitcast %6 : !bits to !float
  return %k, %7 : i32, !float
}

// ln(m) = 2 atanh(s), with f = m - 1 and s = f / (2 + f). As 2s = f - s * f, the quotient is only in a correction.
func.func private @log_reduced(%m: !float) -> !float {
  %one = arith.constant 1.0 : !float
  %f = arith.subf %m, %one : !float
  %0 = arith.addf %m, %one : !float
  %s = arith.divf %f, %0 {gangplank.moderate} : !float
  %z = arith.mulf %s, %s : !float
  // return mad(s, mad(z, polynomial(log_series, z), -f), f)
  %1 = gangplank.polynomial %z {coefficients = #log_series} : !float
  %2 = arith.negf %f : !float
  %3 = math.fma %z, %1, %2 fastmath<contract> : !float
  %4 = math.fma %s, %3, %f fastmath<contract> : !float
  return %4 : !float
}

// `result` for a positive, finite x, and what any logarithm gives for the others.
func.func private @log_special(%x: !float, %result: !float) -> !float {
  %infinite = arith.constant #infinite
  %nan = arith.constant #nan
  %magnitude = arith.constant #magnitude
  %b0 = arith.constant 0 : !bits
  %inf = arith.constant #inf
  %raw = arith.bitcast %x : !float to !bits
  %0 = arith.cmpi eq, %raw, %infinite : !bits
  %beyond = arith.select %0, %x, %nan : !float
  %1 = arith.cmpi ult, %raw, %infinite : !bits
  %nonzero = arith.select %1, %result, %beyond : !float
  // return -inf if raw & magnitude == 0 else nonzero
  %2 = arith.andi %raw, %magnitude : !bits
  %3 = arith.cmpi eq, %2, %b0 : !bits
  %4 = arith.negf %inf : !float
  %5 = arith.select %3, %4, %nonzero : !float
  return %5 : !float
}

// ln(x * 2^doublings) + correction.
func.func private @log_adjusted(%x: !float, %doublings: i32, %correction: !float) -> !float {
  %ln2_tail = arith.constant #ln2_tail
  %ln2_head = arith.constant #ln2_head
  %exponent, %m = func.call @log_parts(%x) : (!float) -> (i32, !float)
  %0 = arith.addi %exponent, %doublings : i32
  %k = arith.sitofp %0 : i32 to !float
  // small = log_reduced(m) + mad(k, ln2_tail, correction)
  %1 = func.call @log_reduced(%m) : (!float) -> !float
  %2 = math.fma %k, %ln2_tail, %correction fastmath<contract> : !float
  %small = arith.addf %1, %2 : !float
  // return log_special(x, k * ln2_head + small)
  %3 = arith.mulf %k, %ln2_head : !float
  %4 = arith.addf %3, %small : !float
  %5 = func.call @log_special(%x, %4) : (!float, !float) -> !float
  return %5 : !float
}

func.func private @log(%x: !float) -> !float {
  %c0 = arith.constant 0 : i32
  %zero = arith.constant 0.0 : !float
  %0 = func.call @log_adjusted(%x, %c0, %zero) : (!float, i32, !float) -> !float
  return %0 : !float
}

func.func private @log2(%x: !float) -> !float {
  %log2e = arith.constant #log2e
  %k, %m = func.call @log_parts(%x) : (!float) -> (i32, !float)
  // return log_special(x, mad(log_reduced(m), log2e, sitofp(k)))
  %0 = func.call @log_reduced(%m) : (!float) -> !float
  %1 = arith.sitofp %k : i32 to !float
  %2 = math.fma %0, %log2e, %1 fastmath<contract> : !float
  %3 = func.call @log_special(%x, %2) : (!float, !float) -> !float
  return %3 : !float
}

// ln((1 + x) * 2^doublings). What the sum loses comes back as a first-order term.
func.func private @log1p_doubled(%x: !float, %doublings: i32) -> !float {
  %one = arith.constant 1.0 : !float
  %vast = arith.constant 1152921504606846976.0 : !float
  %sum = arith.addf %x, %one : !float
  %0 = arith.subf %sum, %one : !float
  %lost = arith.subf %x, %0 : !float
  // Nothing is lost from a sum beyond 2^60. If all of x is lost it is the result, and no quotient may blur it.
  // return log_adjusted(sum, doublings, lost if sum == 1.0 else lost / limit(sum, 2^60))
  %1 = func.call @limit(%sum, %vast) : (!float, !float) -> !float
  %2 = arith.divf %lost, %1 {gangplank.moderate} : !float
  %3 = arith.cmpf oeq, %sum, %one : !float
  %4 = arith.select %3, %lost, %2 : !float
  %5 = func.call @log_adjusted(%sum, %doublings, %4) : (!float, i32, !float) -> !float
  return %5 : !float
}

func.func private @log1p(%x: !float) -> !float {
  %magnitude = arith.constant #magnitude
  %b0 = arith.constant 0 : !bits
  %c0 = arith.constant 0 : i32
  // return x if bitcast(x) & magnitude == 0 else log1p_doubled(x, 0)
  %0 = arith.bitcast %x : !float to !bits
  %1 = arith.andi %0, %magnitude : !bits
  %2 = arith.cmpi eq, %1, %b0 : !bits
  %3 = func.call @log1p_doubled(%x, %c0) : (!float, i32) -> !float
  %4 = arith.select %2, %x, %3 : !float
  return %4 : !float
}

func.func private @asinh(%x: !float) -> !float {
  %lossless = arith.constant #lossless
  %one = arith.constant 1.0 : !float
  %a = math.absf %x : !float
  %square = arith.mulf %a, %a : !float
  // large = uge(bitcast(a), bitcast(lossless))
  %0 = arith.bitcast %a : !float to !bits
  %1 = arith.bitcast %lossless : !float to !bits
  %large = arith.cmpi uge, %0, %1 : !bits
  // excess = a - 1.0 if large else a + square / (sqrt(square + 1.0) + 1.0)
  %2 = arith.subf %a, %one : !float
  %3 = arith.addf %square, %one : !float
  %4 = math.sqrt %3 : !float
  %5 = arith.addf %4, %one : !float
  %6 = arith.divf %square, %5 : !float
  %7 = arith.addf %a, %6 : !float
  %excess = arith.select %large, %2, %7 : !float
  // return copysign(log1p_doubled(excess, i32(large)), x)
  %large_i32 = arith.extui %large : i1 to i32
  %8 = func.call @log1p_doubled(%excess, %large_i32) : (!float, i32) -> !float
  %9 = math.copysign %8, %x : !float
  return %9 : !float
}

func.func private @acosh(%x: !float) -> !float {
  %one = arith.constant 1.0 : !float
  %lossless = arith.constant #lossless
  %one_bits = arith.constant #one_bits
  %nan = arith.constant #nan
  %t = arith.subf %x, %one : !float
  // large = uge(bitcast(x), bitcast(lossless))
  %0 = arith.bitcast %x : !float to !bits
  %1 = arith.bitcast %lossless : !float to !bits
  %large = arith.cmpi uge, %0, %1 : !bits
  // excess = t if large else t + sqrt(mad(t, t, t + t))
  %2 = arith.addf %t, %t : !float
  %3 = math.fma %t, %t, %2 fastmath<contract> : !float
  %4 = math.sqrt %3 : !float
  %5 = arith.addf %t, %4 : !float
  %excess = arith.select %large, %t, %5 : !float
  // return nan if bitcast(x) < one_bits else log1p_doubled(excess, i32(large))
  %6 = arith.bitcast %x : !float to !bits
  %7 = arith.cmpi slt, %6, %one_bits : !bits
  %large_i32 = arith.extui %large : i1 to i32
  %8 = func.call @log1p_doubled(%excess, %large_i32) : (!float, i32) -> !float
  %9 = arith.select %7, %nan, %8 : !float
  return %9 : !float
}

func.func private @atanh(%x: !float) -> !float {
  %one = arith.constant 1.0 : !float
  %one_bits = arith.constant #one_bits
  %inf = arith.constant #inf
  %nan = arith.constant #nan
  %c0 = arith.constant 0 : i32
  %half = arith.constant 0.5 : !float
  %a = math.absf %x : !float
  %twice = arith.addf %a, %a : !float
  // 2a / (1 - a), with its leading term exact.
  // excess = twice + twice * a / (1.0 - a)
  %0 = arith.mulf %twice, %a : !float
  %1 = arith.subf %one, %a : !float
  %2 = arith.divf %0, %1 : !float
  %excess = arith.addf %twice, %2 : !float
  // edge = inf if bitcast(a) == one_bits else nan
  %3 = arith.bitcast %a : !float to !bits
  %4 = arith.cmpi eq, %3, %one_bits : !bits
  %edge = arith.select %4, %inf, %nan : !float
  // return copysign(log1p_doubled(excess, 0) * 0.5 if ult(bitcast(a), one_bits) else edge, x)
  %5 = arith.bitcast %a : !float to !bits
  %6 = arith.cmpi ult, %5, %one_bits : !bits
  %7 = func.call @log1p_doubled(%excess, %c0) : (!float, i32) -> !float
  %8 = arith.mulf %7, %half : !float
  %9 = arith.select %6, %8, %edge : !float
  %10 = math.copysign %9, %x : !float
  return %10 : !float
}
