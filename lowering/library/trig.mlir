// Sine, cosine and tangent.

// The word that starts `count` bits into `high`, with `low` after it.
func.func private @funnel(%high: !bits, %low: !bits, %count: !bits) -> !bits {
  %b1 = arith.constant 1 : !bits
  %top = arith.constant #top
  // return high << count | low >> 1 >> (top - count)
  %0 = arith.shli %high, %count : !bits
  %1 = arith.shrui %low, %b1 : !bits
  %2 = arith.subi %top, %count : !bits
  %3 = arith.shrui %1, %2 : !bits
  %4 = arith.ori %0, %3 : !bits
  return %4 : !bits
}

// Payne and Hanek's reduction: q and r such that a = q * pi / 2 + r, with q right modulo 4.
//
// The significand is multiplied by three words of 2 / pi. Earlier bits would only add multiples of 4, and later ones
// are too small to matter even for the float that is nearest to a multiple of pi / 2.
func.func private @reduce_large(%a: !float) -> (i32, !float) {
  %fraction = arith.constant #fraction
  %implicit = arith.constant #implicit
  %fraction_width = arith.constant #fraction_width
  %exponent_width = arith.constant #exponent_width
  %bias = arith.constant #bias
  %c1 = arith.constant 1 : i32
  %width = arith.constant #width
  %b2 = arith.constant 2 : !bits
  %top = arith.constant #top
  %b1 = arith.constant 1 : !bits
  %quarter_pi_bits = arith.constant #quarter_pi_bits
  %c2 = arith.constant 2 : i32
  %sign = arith.constant #sign
  %raw = arith.bitcast %a : !float to !bits
  %0 = arith.andi %raw, %fraction : !bits
  %significand = arith.ori %0, %implicit : !bits
  // start = i32(raw >> fraction_width) + (exponent_width - bias - 1)
  %1 = arith.shrui %raw, %fraction_width : !bits
  %2 = func.call @resize(%1) : (!bits) -> i32
  %3 = arith.subi %exponent_width, %bias : i32
  %4 = arith.subi %3, %c1 : i32
  %start = arith.addi %2, %4 : i32
  %5 = arith.divui %start, %width : i32
  %first, %second, %third, %fourth = func.call @lookup(%5) {table = #two_over_pi_words} : (i32) -> (!bits, !bits, !bits, !bits)
  %6 = arith.remui %start, %width : i32
  %skip = func.call @resize(%6) : (i32) -> !bits
  %7 = func.call @funnel(%third, %fourth, %skip) : (!bits, !bits, !bits) -> !bits
  %8, %lowest = arith.mului_extended %significand, %7 : !bits
  %9 = func.call @funnel(%second, %third, %skip) : (!bits, !bits, !bits) -> !bits
  %middle, %upper = arith.mului_extended %significand, %9 : !bits
  %low, %carry = arith.addui_extended %middle, %lowest : !bits, i1
  // high = significand * funnel(first, second, skip) + upper + bits(carry)
  %10 = func.call @funnel(%first, %second, %skip) : (!bits, !bits, !bits) -> !bits
  %11 = arith.muli %significand, %10 : !bits
  %12 = arith.addi %11, %upper : !bits
  %carry_bits = arith.extui %carry : i1 to !bits
  %high = arith.addi %12, %carry_bits : !bits
  // Two bits of quadrant, then a fraction. One of 1/2 or more counts back from the next quadrant.
  %fraction_high = func.call @funnel(%high, %low, %b2) : (!bits, !bits, !bits) -> !bits
  %backwards = arith.shrsi %fraction_high, %top : !bits
  // quadrant = i32((high >> (top - 1)) - backwards)
  %13 = arith.subi %top, %b1 : !bits
  %14 = arith.shrui %high, %13 : !bits
  %15 = arith.subi %14, %backwards : !bits
  %quadrant = func.call @resize(%15) : (!bits) -> i32
  %distance = arith.xori %fraction_high, %backwards : !bits
  %16 = arith.ori %distance, %b1 : !bits
  %zeros = math.ctlz %16 : !bits
  // _, radians = mului_extended(funnel(distance, low << 2 ^ backwards, zeros), quarter_pi_bits)
  %17 = arith.shli %low, %b2 : !bits
  %18 = arith.xori %17, %backwards : !bits
  %19 = func.call @funnel(%distance, %18, %zeros) : (!bits, !bits, !bits) -> !bits
  %20, %radians = arith.mului_extended %19, %quarter_pi_bits : !bits
  // size = sitofp(radians >> 1) * power_of_two(2 - width - i32(zeros))
  %21 = arith.shrui %radians, %b1 : !bits
  %22 = arith.sitofp %21 : !bits to !float
  %23 = arith.subi %c2, %width : i32
  %zeros_i32 = func.call @resize(%zeros) : (!bits) -> i32
  %24 = arith.subi %23, %zeros_i32 : i32
  %25 = func.call @power_of_two(%24) : (i32) -> !float
  %size = arith.mulf %22, %25 : !float
  // return quadrant, bitcast(bitcast(size) | backwards & sign)
  %26 = arith.bitcast %size : !float to !bits
  %27 = arith.andi %backwards, %sign : !bits
  %28 = arith.ori %26, %27 : !bits
  %29 = arith.bitcast %28 : !bits to !float
  return %quadrant, %29 : i32, !float
}

func.func private @sincos(%x: !float) -> (!float, !float) {
  %small_angle = arith.constant #small_angle
  %two_over_pi = arith.constant #two_over_pi
  %half_pi_1 = arith.constant #half_pi_1
  %half_pi_2 = arith.constant #half_pi_2
  %half_pi_3 = arith.constant #half_pi_3
  %half_pi_4 = arith.constant #half_pi_4
  %nan = arith.constant #nan
  %one = arith.constant 1.0 : !float
  %c1 = arith.constant 1 : i32
  %c0 = arith.constant 0 : i32
  %top = arith.constant #top
  %sign = arith.constant #sign
  %a = math.absf %x : !float
  %0 = arith.bitcast %a : !float to !bits
  %1 = arith.bitcast %small_angle : !float to !bits
  %2 = arith.cmpi ult, %0, %1 : !bits
  %quadrant, %r = scf.if %2 -> (i32, !float) {
    // All products but the last are exact, and so are the first two differences.
    %3 = arith.mulf %a, %two_over_pi : !float
    %k = math.roundeven %3 : !float
    %quadrant_2 = arith.fptosi %k : !float to i32
    // r = a - k * half_pi_1 - k * half_pi_2 - k * half_pi_3 - k * half_pi_4
    %4 = arith.negf %k : !float
    %5 = math.fma %4, %half_pi_1, %a fastmath<contract> : !float
    %6 = math.fma %4, %half_pi_2, %5 fastmath<contract> : !float
    %7 = math.fma %4, %half_pi_3, %6 fastmath<contract> : !float
    %r_2 = math.fma %4, %half_pi_4, %7 fastmath<contract> : !float
    scf.yield %quadrant_2, %r_2 : i32, !float
  } else {
    %quadrant_3, %reduced = func.call @reduce_large(%a) : (!float) -> (i32, !float)
    %11 = math.isfinite %x : !float
    %r_3 = arith.select %11, %reduced, %nan : !float
    scf.yield %quadrant_3, %r_3 : i32, !float
  }
  %z = arith.mulf %r, %r : !float
  // sine = mad(r * z, polynomial(sin_series, z), r)
  %12 = arith.mulf %r, %z : !float
  %13 = gangplank.polynomial %z {coefficients = #sin_series} : !float
  %sine = math.fma %12, %13, %r fastmath<contract> : !float
  %14 = gangplank.polynomial %z {coefficients = #cos_series} : !float
  %cosine = math.fma %z, %14, %one fastmath<contract> : !float
  %15 = arith.andi %quadrant, %c1 : i32
  %turned = arith.cmpi ne, %15, %c0 : i32
  // sine_sign = (bits(quadrant >> 1) << top) ^ (bitcast(x) & sign)
  %16 = arith.shrui %quadrant, %c1 : i32
  %17 = func.call @resize(%16) : (i32) -> !bits
  %18 = arith.shli %17, %top : !bits
  %19 = arith.bitcast %x : !float to !bits
  %20 = arith.andi %19, %sign : !bits
  %sine_sign = arith.xori %18, %20 : !bits
  // cosine_sign = bits(quadrant + 1 >> 1) << top
  %21 = arith.addi %quadrant, %c1 : i32
  %22 = arith.shrui %21, %c1 : i32
  %23 = func.call @resize(%22) : (i32) -> !bits
  %cosine_sign = arith.shli %23, %top : !bits
  // signed_sine = bitcast(bitcast(cosine if turned else sine) ^ sine_sign)
  %24 = arith.select %turned, %cosine, %sine : !float
  %25 = arith.bitcast %24 : !float to !bits
  %26 = arith.xori %25, %sine_sign : !bits
  %signed_sine = arith.bitcast %26 : !bits to !float
  // signed_cosine = bitcast(bitcast(sine if turned else cosine) ^ cosine_sign)
  %27 = arith.select %turned, %sine, %cosine : !float
  %28 = arith.bitcast %27 : !float to !bits
  %29 = arith.xori %28, %cosine_sign : !bits
  %signed_cosine = arith.bitcast %29 : !bits to !float
  return %signed_sine, %signed_cosine : !float, !float
}

func.func private @tan(%x: !float) -> !float {
  %sine, %cosine = func.call @sincos(%x) : (!float) -> (!float, !float)
  %0 = arith.divf %sine, %cosine : !float
  return %0 : !float
}
