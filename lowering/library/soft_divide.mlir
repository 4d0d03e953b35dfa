// Long division of significands, 18 bits at a step. See `soft_round.mlir`.
//
// Each digit is estimated in f32, a little low, so that the remainder stays from 0 to twice the divisor even with the
// least accurate division that Vulkan allows. The remainder is then exact, although its terms wrap round.

func.func private @leading_word(%value: !bits) -> f32 {
  %width = arith.constant #width
  %c32 = arith.constant 32 : i32
  // return sitofp(i32(value >> width - 32), f32)
  %0 = arith.subi %width, %c32 : i32
  %1 = func.call @resize(%0) : (i32) -> !bits
  %2 = arith.shrui %value, %1 : !bits
  %3 = func.call @resize(%2) : (!bits) -> i32
  %4 = arith.sitofp %3 : i32 to f32
  return %4 : f32
}

// 2^18 * (1 - 2^-20) over the divisor.
func.func private @digit_scale(%divisor: !bits) -> f32 {
  %f262143.75 = arith.constant 262143.75 : f32
  // return 262143.75 / leading_word(divisor)
  %0 = func.call @leading_word(%divisor) : (!bits) -> f32
  %1 = arith.divf %f262143.75, %0 fastmath<afn> : f32
  return %1 : f32
}

// The next `count` bits of the quotient, and what then remains.
func.func private @divide_step(%rest: !bits, %divisor: !bits, %inverse: f32, %count: i32) -> (!bits, !bits) {
  %c18 = arith.constant 18 : i32
  // digit = bits(fptosi(leading_word(rest) * inverse) >> 18 - count)
  %0 = func.call @leading_word(%rest) : (!bits) -> f32
  %1 = arith.mulf %0, %inverse : f32
  %2 = arith.fptosi %1 : f32 to i32
  %3 = arith.subi %c18, %count : i32
  %4 = arith.shrui %2, %3 : i32
  %digit = func.call @resize(%4) : (i32) -> !bits
  // return digit, (rest << count) - digit * divisor
  %count_bits = func.call @resize(%count) : (i32) -> !bits
  %5 = arith.shli %rest, %count_bits : !bits
  %6 = arith.muli %digit, %divisor : !bits
  %7 = arith.subi %5, %6 : !bits
  return %digit, %7 : !bits, !bits
}

func.func private @remainder(%a: !bits, %b: !bits) -> !bits {
  %magnitude = arith.constant #magnitude
  %b2 = arith.constant 2 : !bits
  %c0 = arith.constant 0 : i32
  %c18 = arith.constant 18 : i32
  %sign = arith.constant #sign
  %c1 = arith.constant 1 : i32
  %infinite = arith.constant #infinite
  %b0 = arith.constant 0 : !bits
  %quiet_nan = arith.constant #quiet_nan
  %a_size = arith.andi %a, %magnitude : !bits
  %b_size = arith.andi %b, %magnitude : !bits
  %a_exponent, %a_significand = func.call @unpack(%a_size) : (!bits) -> (i32, !bits)
  %b_exponent, %b_significand = func.call @unpack(%b_size) : (!bits) -> (i32, !bits)
  %divisor = arith.shrui %b_significand, %b2 : !bits
  %inverse = func.call @digit_scale(%divisor) : (!bits) -> f32
  %rest = arith.shrui %a_significand, %b2 : !bits
  %gap = arith.subi %a_exponent, %b_exponent : i32
  %last_rest, %last_gap = scf.while (%rest_2 = %rest, %gap_2 = %gap) : (!bits, i32) -> (!bits, i32) {
    %0 = arith.cmpi sgt, %gap_2, %c0 : i32
    scf.condition(%0) %rest_2, %gap_2 : !bits, i32
  } do {
  ^body(%rest_2: !bits, %gap_2: i32):
    %count = arith.minsi %gap_2, %c18 : i32
    %1, %rest_3 = func.call @divide_step(%rest_2, %divisor, %inverse, %count) : (!bits, !bits, f32, i32) -> (!bits, !bits)
    %gap_3 = arith.subi %gap_2, %count : i32
    scf.yield %rest_3, %gap_3 : !bits, i32
  }
  // finite = normalize_pack(a & sign, b_exponent + 1, rest - divisor if uge(rest, divisor) else rest)
  %2 = arith.andi %a, %sign : !bits
  %3 = arith.addi %b_exponent, %c1 : i32
  %4 = arith.cmpi uge, %last_rest, %divisor : !bits
  %5 = arith.subi %last_rest, %divisor : !bits
  %6 = arith.select %4, %5, %last_rest : !bits
  %finite = func.call @normalize_pack(%2, %3, %6) : (!bits, i32, !bits) -> !bits
  // undefined = uge(a_size, infinite) or ugt(b_size, infinite) or b_size == 0
  %7 = arith.cmpi uge, %a_size, %infinite : !bits
  %8 = arith.cmpi ugt, %b_size, %infinite : !bits
  %9 = arith.ori %7, %8 : i1
  %10 = arith.cmpi eq, %b_size, %b0 : !bits
  %undefined = arith.ori %9, %10 : i1
  // return quiet_nan if undefined else (a if ult(a_size, b_size) else finite)
  %11 = arith.cmpi ult, %a_size, %b_size : !bits
  %12 = arith.select %11, %a, %finite : !bits
  %13 = arith.select %undefined, %quiet_nan, %12 : !bits
  return %13 : !bits
}

// For f64: three steps give the 53 bits of the quotient, and two to round by.
func.func private @divide(%a: !bits, %b: !bits) -> !bits {
  %magnitude = arith.constant #magnitude
  %sign = arith.constant #sign
  %b2 = arith.constant 2 : !bits
  %b1 = arith.constant 1 : !bits
  %c18 = arith.constant 18 : i32
  %b18 = arith.constant 18 : !bits
  %b0 = arith.constant 0 : !bits
  %bias = arith.constant #bias
  %b8 = arith.constant 8 : !bits
  %infinite = arith.constant #infinite
  %quiet_nan = arith.constant #quiet_nan
  %a_size = arith.andi %a, %magnitude : !bits
  %b_size = arith.andi %b, %magnitude : !bits
  %0 = arith.xori %a, %b : !bits
  %sign_bit = arith.andi %0, %sign : !bits
  %a_exponent, %a_significand = func.call @unpack(%a_size) : (!bits) -> (i32, !bits)
  %b_exponent, %b_significand = func.call @unpack(%b_size) : (!bits) -> (i32, !bits)
  %divisor = arith.shrui %b_significand, %b2 : !bits
  %inverse = func.call @digit_scale(%divisor) : (!bits) -> f32
  %below = arith.cmpi ult, %a_significand, %b_significand : !bits
  // first, after_first = divide_step(a_significand >> 1 if below else a_significand >> 2, divisor, inverse, 18)
  %1 = arith.shrui %a_significand, %b1 : !bits
  %2 = arith.shrui %a_significand, %b2 : !bits
  %3 = arith.select %below, %1, %2 : !bits
  %first, %after_first = func.call @divide_step(%3, %divisor, %inverse, %c18) : (!bits, !bits, f32, i32) -> (!bits, !bits)
  %second, %after_second = func.call @divide_step(%after_first, %divisor, %inverse, %c18) : (!bits, !bits, f32, i32) -> (!bits, !bits)
  %third, %rest = func.call @divide_step(%after_second, %divisor, %inverse, %c18) : (!bits, !bits, f32, i32) -> (!bits, !bits)
  // quotient = ((first << 18) + second << 18) + third + bits(uge(rest, divisor))
  %4 = arith.shli %first, %b18 : !bits
  %5 = arith.addi %4, %second : !bits
  %6 = arith.shli %5, %b18 : !bits
  %7 = arith.addi %6, %third : !bits
  %8 = arith.cmpi uge, %rest, %divisor : !bits
  %9 = arith.extui %8 : i1 to !bits
  %quotient = arith.addi %7, %9 : !bits
  // inexact = rest != 0 and rest != divisor
  %10 = arith.cmpi ne, %rest, %b0 : !bits
  %11 = arith.cmpi ne, %rest, %divisor : !bits
  %inexact = arith.andi %10, %11 : i1
  // finite = round_pack(sign_bit, a_exponent - b_exponent + bias - i32(below), quotient << 8 | bits(inexact))
  %12 = arith.subi %a_exponent, %b_exponent : i32
  %13 = arith.addi %12, %bias : i32
  %below_i32 = arith.extui %below : i1 to i32
  %14 = arith.subi %13, %below_i32 : i32
  %15 = arith.shli %quotient, %b8 : !bits
  %inexact_bits = arith.extui %inexact : i1 to !bits
  %16 = arith.ori %15, %inexact_bits : !bits
  %finite = func.call @round_pack(%sign_bit, %14, %16) : (!bits, i32, !bits) -> !bits
  // overflows = a_size == infinite or b_size == 0
  %17 = arith.cmpi eq, %a_size, %infinite : !bits
  %18 = arith.cmpi eq, %b_size, %b0 : !bits
  %overflows = arith.ori %17, %18 : i1
  // vanishes = a_size == 0 or b_size == infinite
  %19 = arith.cmpi eq, %a_size, %b0 : !bits
  %20 = arith.cmpi eq, %b_size, %infinite : !bits
  %vanishes = arith.ori %19, %20 : i1
  // undefined = ugt(a_size, infinite) or ugt(b_size, infinite) or (overflows and vanishes)
  %21 = arith.cmpi ugt, %a_size, %infinite : !bits
  %22 = arith.cmpi ugt, %b_size, %infinite : !bits
  %23 = arith.ori %21, %22 : i1
  %24 = arith.andi %overflows, %vanishes : i1
  %undefined = arith.ori %23, %24 : i1
  %25 = arith.select %overflows, %infinite, %b0 : !bits
  %special = arith.ori %sign_bit, %25 : !bits
  // return quiet_nan if undefined else (special if overflows or vanishes else finite)
  %26 = arith.ori %overflows, %vanishes : i1
  %27 = arith.select %26, %special, %finite : !bits
  %28 = arith.select %undefined, %quiet_nan, %27 : !bits
  return %28 : !bits
}
