// Taking floats apart and rounding them, in integer arithmetic. Floats are passed as their bits.
//
// Exponents are biased. Before rounding, a significand has its leading bit just below the top of `!bits`, and its
// lowest bit is sticky: it is set if anything nonzero was dropped.

// The exponent, and the significand with its leading bit at the very top. `size` is finite and has no sign.
func.func private @unpack(%size: !bits) -> (i32, !bits) {
  %b1 = arith.constant 1 : !bits
  %exponent_width = arith.constant #exponent_width
  %fraction_width = arith.constant #fraction_width
  %c1 = arith.constant 1 : i32
  %sign = arith.constant #sign
  // shift = maxsi(i32(ctlz(size | 1)), exponent_width)
  %0 = arith.ori %size, %b1 : !bits
  %1 = math.ctlz %0 : !bits
  %2 = func.call @resize(%1) : (!bits) -> i32
  %shift = arith.maxsi %2, %exponent_width : i32
  // exponent = maxsi(i32(size >> fraction_width), 1) + exponent_width - shift
  %3 = arith.shrui %size, %fraction_width : !bits
  %4 = func.call @resize(%3) : (!bits) -> i32
  %5 = arith.maxsi %4, %c1 : i32
  %6 = arith.addi %5, %exponent_width : i32
  %exponent = arith.subi %6, %shift : i32
  // return exponent, size << shift | sign
  %shift_bits = func.call @resize(%shift) : (i32) -> !bits
  %7 = arith.shli %size, %shift_bits : !bits
  %8 = arith.ori %7, %sign : !bits
  return %exponent, %8 : i32, !bits
}

// A right shift by any count that is not negative. The top bit of `value` is clear.
func.func private @shift_sticky(%value: !bits, %count: i32) -> !bits {
  %width = arith.constant #width
  %c1 = arith.constant 1 : i32
  // capped = bits(minsi(count, width - 1))
  %0 = arith.subi %width, %c1 : i32
  %1 = arith.minsi %count, %0 : i32
  %capped = func.call @resize(%1) : (i32) -> !bits
  %kept = arith.shrui %value, %capped : !bits
  // return kept | bits(kept << capped != value)
  %2 = arith.shli %kept, %capped : !bits
  %3 = arith.cmpi ne, %2, %value : !bits
  %4 = arith.extui %3 : i1 to !bits
  %5 = arith.ori %kept, %4 : !bits
  return %5 : !bits
}

// Rounds to nearest, ties to even, with gradual underflow.
func.func private @round_pack(%sign_bit: !bits, %exponent: i32, %significand: !bits) -> !bits {
  %c1 = arith.constant 1 : i32
  %under_half = arith.constant #under_half
  %guard_width = arith.constant #guard_width
  %b1 = arith.constant 1 : !bits
  %fraction_width = arith.constant #fraction_width
  %infinite_exponent = arith.constant #infinite_exponent
  %infinite = arith.constant #infinite
  %normal_exponent = arith.maxsi %exponent, %c1 : i32
  %0 = arith.subi %normal_exponent, %exponent : i32
  %aligned = func.call @shift_sticky(%significand, %0) : (!bits, i32) -> !bits
  // rounded = aligned + (under_half + (aligned >> guard_width & 1)) >> guard_width
  %1 = arith.shrui %aligned, %guard_width : !bits
  %2 = arith.andi %1, %b1 : !bits
  %3 = arith.addi %under_half, %2 : !bits
  %4 = arith.addi %aligned, %3 : !bits
  %rounded = arith.shrui %4, %guard_width : !bits
  // The leading bit adds 1 to the exponent field, and a carry out of the rounding one more.
  // size = (bits(normal_exponent - 1) << fraction_width) + rounded
  %5 = arith.subi %normal_exponent, %c1 : i32
  %6 = func.call @resize(%5) : (i32) -> !bits
  %7 = arith.shli %6, %fraction_width : !bits
  %size = arith.addi %7, %rounded : !bits
  // return sign_bit | (infinite if exponent >= infinite_exponent else size)
  %8 = arith.cmpi sge, %exponent, %infinite_exponent : i32
  %9 = arith.select %8, %infinite, %size : !bits
  %10 = arith.ori %sign_bit, %9 : !bits
  return %10 : !bits
}

// The same for a significand that may have more leading zeros, or be 0.
func.func private @normalize_pack(%sign_bit: !bits, %exponent: i32, %significand: !bits) -> !bits {
  %b1 = arith.constant 1 : !bits
  %c1 = arith.constant 1 : i32
  %b0 = arith.constant 0 : !bits
  // shift = i32(ctlz(significand | 1)) - 1
  %0 = arith.ori %significand, %b1 : !bits
  %1 = math.ctlz %0 : !bits
  %2 = func.call @resize(%1) : (!bits) -> i32
  %shift = arith.subi %2, %c1 : i32
  // return sign_bit if significand == 0 else round_pack(sign_bit, exponent - shift, significand << shift)
  %3 = arith.cmpi eq, %significand, %b0 : !bits
  %4 = arith.subi %exponent, %shift : i32
  %shift_bits = func.call @resize(%shift) : (i32) -> !bits
  %5 = arith.shli %significand, %shift_bits : !bits
  %6 = func.call @round_pack(%sign_bit, %4, %5) : (!bits, i32, !bits) -> !bits
  %7 = arith.select %3, %sign_bit, %6 : !bits
  return %7 : !bits
}
