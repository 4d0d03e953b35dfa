// Exponentials and hyperbolic functions.

// e^r - 1 for |r| <= ln(2) / 2.
func.func private @expm1_reduced(%r: !float) -> !float {
  // return mad(r * r, polynomial(exp_series, r), r)
  %0 = arith.mulf %r, %r : !float
  %1 = gangplank.polynomial %r {coefficients = #exp_series} : !float
  %2 = math.fma %0, %1, %r fastmath<contract> : !float
  return %2 : !float
}

// k and m such that e^(x + tail) = 2^k * (1 + m), where `tail` is a small correction.
func.func private @exp_parts(%x: !float, %tail: !float) -> (i32, !float) {
  %exp_limit = arith.constant #exp_limit
  %log2e = arith.constant #log2e
  %ln2_head = arith.constant #ln2_head
  %ln2_tail = arith.constant #ln2_tail
  %bounded = func.call @limit(%x, %exp_limit) : (!float, !float) -> !float
  %0 = arith.mulf %bounded, %log2e : !float
  %k = math.roundeven %0 : !float
  // r = (bounded - k * ln2_head) - mad(k, ln2_tail, -tail)
  %1 = arith.mulf %k, %ln2_head : !float
  %2 = arith.subf %bounded, %1 : !float
  %3 = arith.negf %tail : !float
  %4 = math.fma %k, %ln2_tail, %3 fastmath<contract> : !float
  %r = arith.subf %2, %4 : !float
  // return fptosi(k), expm1_reduced(r)
  %5 = arith.fptosi %k : !float to i32
  %6 = func.call @expm1_reduced(%r) : (!float) -> !float
  return %5, %6 : i32, !float
}

func.func private @exp(%x: !float) -> !float {
  %zero = arith.constant 0.0 : !float
  %one = arith.constant 1.0 : !float
  %k, %m = func.call @exp_parts(%x, %zero) : (!float, !float) -> (i32, !float)
  // return unless_nan(x, scale(m + 1.0, k))
  %0 = arith.addf %m, %one : !float
  %1 = func.call @scale(%0, %k) : (!float, i32) -> !float
  %2 = func.call @unless_nan(%x, %1) : (!float, !float) -> !float
  return %2 : !float
}

func.func private @exp2(%x: !float) -> !float {
  %exp2_limit = arith.constant #exp2_limit
  %ln2 = arith.constant #ln2
  %one = arith.constant 1.0 : !float
  %bounded = func.call @limit(%x, %exp2_limit) : (!float, !float) -> !float
  %k = math.roundeven %bounded : !float
  // m = expm1_reduced((bounded - k) * ln2)
  %0 = arith.subf %bounded, %k : !float
  %1 = arith.mulf %0, %ln2 : !float
  %m = func.call @expm1_reduced(%1) : (!float) -> !float
  // return unless_nan(x, scale(m + 1.0, fptosi(k)))
  %2 = arith.addf %m, %one : !float
  %3 = arith.fptosi %k : !float to i32
  %4 = func.call @scale(%2, %3) : (!float, i32) -> !float
  %5 = func.call @unless_nan(%x, %4) : (!float, !float) -> !float
  return %5 : !float
}

// 2^k * (1 + m) - 1, for k up to the precision.
func.func private @less_one(%k: i32, %m: !float) -> !float {
  %cm64 = arith.constant -64 : i32
  %one = arith.constant 1.0 : !float
  %0 = arith.maxsi %k, %cm64 : i32
  %power = func.call @power_of_two(%0) : (i32) -> !float
  // return mad(power, m, power - 1.0)
  %1 = arith.subf %power, %one : !float
  %2 = math.fma %power, %m, %1 fastmath<contract> : !float
  return %2 : !float
}

func.func private @expm1(%x: !float) -> !float {
  %zero = arith.constant 0.0 : !float
  %precision = arith.constant #precision
  %c1 = arith.constant 1 : i32
  %one = arith.constant 1.0 : !float
  %k, %m = func.call @exp_parts(%x, %zero) : (!float, !float) -> (i32, !float)
  // result = scale(m + 1.0, k) if k > precision + 1 else less_one(k, m)
  %0 = arith.addi %precision, %c1 : i32
  %1 = arith.cmpi sgt, %k, %0 : i32
  %2 = arith.addf %m, %one : !float
  %3 = func.call @scale(%2, %k) : (!float, i32) -> !float
  %4 = func.call @less_one(%k, %m) : (i32, !float) -> !float
  %result = arith.select %1, %3, %4 : !float
  // return unless_nan(x, copysign(result, x))
  %5 = math.copysign %result, %x : !float
  %6 = func.call @unless_nan(%x, %5) : (!float, !float) -> !float
  return %6 : !float
}

func.func private @sinh(%x: !float) -> !float {
  %zero = arith.constant 0.0 : !float
  %one = arith.constant 1.0 : !float
  %half = arith.constant 0.5 : !float
  %precision = arith.constant #precision
  %c1 = arith.constant 1 : i32
  %0 = math.absf %x : !float
  %k, %m = func.call @exp_parts(%0, %zero) : (!float, !float) -> (i32, !float)
  %t = func.call @less_one(%k, %m) : (i32, !float) -> !float
  // moderate = (t + t / (t + 1.0)) * 0.5
  %1 = arith.addf %t, %one : !float
  %2 = arith.divf %t, %1 : !float
  %3 = arith.addf %t, %2 : !float
  %moderate = arith.mulf %3, %half : !float
  // result = scale(m + 1.0, k - 1) if k > precision else moderate
  %4 = arith.cmpi sgt, %k, %precision : i32
  %5 = arith.addf %m, %one : !float
  %6 = arith.subi %k, %c1 : i32
  %7 = func.call @scale(%5, %6) : (!float, i32) -> !float
  %result = arith.select %4, %7, %moderate : !float
  // return unless_nan(x, copysign(result, x))
  %8 = math.copysign %result, %x : !float
  %9 = func.call @unless_nan(%x, %8) : (!float, !float) -> !float
  return %9 : !float
}

func.func private @cosh(%x: !float) -> !float {
  %zero = arith.constant 0.0 : !float
  %one = arith.constant 1.0 : !float
  %c1 = arith.constant 1 : i32
  %quarter = arith.constant 0.25 : !float
  %0 = math.absf %x : !float
  %k, %m = func.call @exp_parts(%0, %zero) : (!float, !float) -> (i32, !float)
  // rising = scale(m + 1.0, k - 1)
  %1 = arith.addf %m, %one : !float
  %2 = arith.subi %k, %c1 : i32
  %rising = func.call @scale(%1, %2) : (!float, i32) -> !float
  // return unless_nan(x, rising + 0.25 / rising)
  %3 = arith.divf %quarter, %rising : !float
  %4 = arith.addf %rising, %3 : !float
  %5 = func.call @unless_nan(%x, %4) : (!float, !float) -> !float
  return %5 : !float
}

func.func private @tanh(%x: !float) -> !float {
  %f20 = arith.constant 20.0 : !float
  %zero = arith.constant 0.0 : !float
  %two = arith.constant 2.0 : !float
  %one = arith.constant 1.0 : !float
  %0 = math.absf %x : !float
  %a = func.call @limit(%0, %f20) : (!float, !float) -> !float
  %1 = arith.addf %a, %a : !float
  %k, %m = func.call @exp_parts(%1, %zero) : (!float, !float) -> (i32, !float)
  %t = func.call @less_one(%k, %m) : (i32, !float) -> !float
  // From 1/2 on, the form whose quotient is small: it reaches 1 exactly, however a driver divides.
  %near = arith.cmpf olt, %t, %two : !float
  // quotient = (t if near else 2.0) / (t + 2.0)
  %2 = arith.select %near, %t, %two : !float
  %3 = arith.addf %t, %two : !float
  %quotient = arith.divf %2, %3 : !float
  // return unless_nan(x, copysign(quotient if near else 1.0 - quotient, x))
  %4 = arith.subf %one, %quotient : !float
  %5 = arith.select %near, %quotient, %4 : !float
  %6 = math.copysign %5, %x : !float
  %7 = func.call @unless_nan(%x, %6) : (!float, !float) -> !float
  return %7 : !float
}
