// Correctly rounded sums and products, and comparisons, in integer arithmetic. See `soft_round.mlir`.

// The exponent, and the significand with two bits to spare above it. A subnormal is left as it is.
func.func private @unpack_addend(%size: !bits) -> (i32, !bits) {
  %fraction_width = arith.constant #fraction_width
  %c1 = arith.constant 1 : i32
  %guard_width = arith.constant #guard_width
  %b1 = arith.constant 1 : !bits
  // exponent = maxsi(i32(size >> fraction_width), 1)
  %0 = arith.shrui %size, %fraction_width : !bits
  %1 = func.call @resize(%0) : (!bits) -> i32
  %exponent = arith.maxsi %1, %c1 : i32
  // significand = size - (bits(exponent - 1) << fraction_width)
  %2 = arith.subi %exponent, %c1 : i32
  %3 = func.call @resize(%2) : (i32) -> !bits
  %4 = arith.shli %3, %fraction_width : !bits
  %significand = arith.subi %size, %4 : !bits
  // return exponent, significand << guard_width >> 1
  %5 = arith.shli %significand, %guard_width : !bits
  %6 = arith.shrui %5, %b1 : !bits
  return %exponent, %6 : i32, !bits
}

func.func private @add(%a: !bits, %b: !bits) -> !bits {
  %magnitude = arith.constant #magnitude
  %b0 = arith.constant 0 : !bits
  %sign = arith.constant #sign
  %c1 = arith.constant 1 : i32
  %quiet_nan = arith.constant #quiet_nan
  %infinite = arith.constant #infinite
  %a_size = arith.andi %a, %magnitude : !bits
  %b_size = arith.andi %b, %magnitude : !bits
  %swap = arith.cmpi ult, %a_size, %b_size : !bits
  %large = arith.select %swap, %b, %a : !bits
  %large_size = arith.andi %large, %magnitude : !bits
  %exponent, %major = func.call @unpack_addend(%large_size) : (!bits) -> (i32, !bits)
  %0 = arith.select %swap, %a_size, %b_size : !bits
  %minor_exponent, %minor = func.call @unpack_addend(%0) : (!bits) -> (i32, !bits)
  %1 = arith.subi %exponent, %minor_exponent : i32
  %aligned = func.call @shift_sticky(%minor, %1) : (!bits, i32) -> !bits
  %2 = arith.xori %a, %b : !bits
  %opposed = arith.cmpi slt, %2, %b0 : !bits
  // sum = major - aligned if opposed else major + aligned
  %3 = arith.subi %major, %aligned : !bits
  %4 = arith.addi %major, %aligned : !bits
  %sum = arith.select %opposed, %3, %4 : !bits
  %5 = arith.cmpi eq, %a_size, %b_size : !bits
  %cancels = arith.andi %opposed, %5 : i1
  // finite = normalize_pack(bits(0) if cancels else large & sign, exponent + 1, sum)
  %6 = arith.andi %large, %sign : !bits
  %7 = arith.select %cancels, %b0, %6 : !bits
  %8 = arith.addi %exponent, %c1 : i32
  %finite = func.call @normalize_pack(%7, %8, %sum) : (!bits, i32, !bits) -> !bits
  %special = arith.select %cancels, %quiet_nan, %large : !bits
  // return special if uge(large_size, infinite) else finite
  %9 = arith.cmpi uge, %large_size, %infinite : !bits
  %10 = arith.select %9, %special, %finite : !bits
  return %10 : !bits
}

// Whether the product of two floats without signs is zero, infinite or NaN, and if so which.
func.func private @special_product(%a_size: !bits, %b_size: !bits) -> (i1, !bits) {
  %b0 = arith.constant 0 : !bits
  %infinite = arith.constant #infinite
  %quiet_nan = arith.constant #quiet_nan
  // vanishes = a_size == 0 or b_size == 0
  %0 = arith.cmpi eq, %a_size, %b0 : !bits
  %1 = arith.cmpi eq, %b_size, %b0 : !bits
  %vanishes = arith.ori %0, %1 : i1
  %large = arith.maxui %a_size, %b_size : !bits
  %unbounded = arith.cmpi uge, %large, %infinite : !bits
  %2 = arith.select %vanishes, %quiet_nan, %large : !bits
  %size = arith.select %unbounded, %2, %b0 : !bits
  %3 = arith.ori %vanishes, %unbounded : i1
  return %3, %size : i1, !bits
}

func.func private @multiply(%a: !bits, %b: !bits) -> !bits {
  %magnitude = arith.constant #magnitude
  %sign = arith.constant #sign
  %b1 = arith.constant 1 : !bits
  %b0 = arith.constant 0 : !bits
  %bias = arith.constant #bias
  %a_size = arith.andi %a, %magnitude : !bits
  %b_size = arith.andi %b, %magnitude : !bits
  %0 = arith.xori %a, %b : !bits
  %sign_bit = arith.andi %0, %sign : !bits
  %a_exponent, %a_significand = func.call @unpack(%a_size) : (!bits) -> (i32, !bits)
  %b_exponent, %b_significand = func.call @unpack(%b_size) : (!bits) -> (i32, !bits)
  %1 = arith.shrui %b_significand, %b1 : !bits
  %low, %high = arith.mului_extended %a_significand, %1 : !bits
  %doubled = arith.shli %high, %b1 : !bits
  %carried = arith.cmpi slt, %doubled, %b0 : !bits
  // significand = (high if carried else doubled) | bits(low != 0)
  %2 = arith.select %carried, %high, %doubled : !bits
  %3 = arith.cmpi ne, %low, %b0 : !bits
  %4 = arith.extui %3 : i1 to !bits
  %significand = arith.ori %2, %4 : !bits
  // finite = round_pack(sign_bit, a_exponent + b_exponent - bias + i32(carried), significand)
  %5 = arith.addi %a_exponent, %b_exponent : i32
  %6 = arith.subi %5, %bias : i32
  %carried_i32 = arith.extui %carried : i1 to i32
  %7 = arith.addi %6, %carried_i32 : i32
  %finite = func.call @round_pack(%sign_bit, %7, %significand) : (!bits, i32, !bits) -> !bits
  %is_special, %special = func.call @special_product(%a_size, %b_size) : (!bits, !bits) -> (i1, !bits)
  // return sign_bit | special if is_special else finite
  %8 = arith.ori %sign_bit, %special : !bits
  %9 = arith.select %is_special, %8, %finite : !bits
  return %9 : !bits
}

// `shift_sticky` on two words.
func.func private @shift_pair_sticky(%high: !bits, %low: !bits, %count: i32) -> (!bits, !bits) {
  %width = arith.constant #width
  %c1 = arith.constant 1 : i32
  %b0 = arith.constant 0 : !bits
  %top = arith.constant #top
  %b1 = arith.constant 1 : !bits
  // capped = minsi(count, width + width - 1)
  %0 = arith.addi %width, %width : i32
  %1 = arith.subi %0, %c1 : i32
  %capped = arith.minsi %count, %1 : i32
  %far = arith.cmpi sge, %capped, %width : i32
  %upper = arith.select %far, %b0, %high : !bits
  %lower = arith.select %far, %high, %low : !bits
  // within = bits(capped & width - 1)
  %2 = arith.subi %width, %c1 : i32
  %3 = arith.andi %capped, %2 : i32
  %within = func.call @resize(%3) : (i32) -> !bits
  %rest = arith.subi %top, %within : !bits
  // lost = lower << 1 << rest | (low if far else bits(0))
  %4 = arith.shli %lower, %b1 : !bits
  %5 = arith.shli %4, %rest : !bits
  %6 = arith.select %far, %low, %b0 : !bits
  %lost = arith.ori %5, %6 : !bits
  // return upper >> within, upper << 1 << rest | lower >> within | bits(lost != 0)
  %7 = arith.shrui %upper, %within : !bits
  %8 = arith.shli %upper, %b1 : !bits
  %9 = arith.shli %8, %rest : !bits
  %10 = arith.shrui %lower, %within : !bits
  %11 = arith.ori %9, %10 : !bits
  %12 = arith.cmpi ne, %lost, %b0 : !bits
  %13 = arith.extui %12 : i1 to !bits
  %14 = arith.ori %11, %13 : !bits
  return %7, %14 : !bits, !bits
}

func.func private @negate_pair_if(%negate: i1, %high: !bits, %low: !bits) -> (!bits, !bits) {
  %b0 = arith.constant 0 : !bits
  // negated_high = -high - bits(low != 0)
  %0 = arith.subi %b0, %high : !bits
  %1 = arith.cmpi ne, %low, %b0 : !bits
  %2 = arith.extui %1 : i1 to !bits
  %negated_high = arith.subi %0, %2 : !bits
  // return negated_high if negate else high, -low if negate else low
  %3 = arith.select %negate, %negated_high, %high : !bits
  %4 = arith.subi %b0, %low : !bits
  %5 = arith.select %negate, %4, %low : !bits
  return %3, %5 : !bits, !bits
}

// a * b + c. The whole product is kept, in two words.
func.func private @fma(%a: !bits, %b: !bits, %c: !bits) -> !bits {
  %magnitude = arith.constant #magnitude
  %b1 = arith.constant 1 : !bits
  %bias = arith.constant #bias
  %c2 = arith.constant 2 : i32
  %b0 = arith.constant 0 : !bits
  %b2 = arith.constant 2 : !bits
  %c1 = arith.constant 1 : i32
  %c0 = arith.constant 0 : i32
  %sign = arith.constant #sign
  %top = arith.constant #top
  %width = arith.constant #width
  %quiet_nan = arith.constant #quiet_nan
  %infinite = arith.constant #infinite
  %a_size = arith.andi %a, %magnitude : !bits
  %b_size = arith.andi %b, %magnitude : !bits
  %c_size = arith.andi %c, %magnitude : !bits
  %a_exponent, %a_significand = func.call @unpack(%a_size) : (!bits) -> (i32, !bits)
  %b_exponent, %b_significand = func.call @unpack(%b_size) : (!bits) -> (i32, !bits)
  %c_exponent, %c_significand = func.call @unpack(%c_size) : (!bits) -> (i32, !bits)
  // product_low, product_high = mului_extended(a_significand >> 1, b_significand >> 1)
  %0 = arith.shrui %a_significand, %b1 : !bits
  %1 = arith.shrui %b_significand, %b1 : !bits
  %product_low, %product_high = arith.mului_extended %0, %1 : !bits
  // product_exponent = a_exponent + b_exponent - bias + 2
  %2 = arith.addi %a_exponent, %b_exponent : i32
  %3 = arith.subi %2, %bias : i32
  %product_exponent = arith.addi %3, %c2 : i32
  // addend = bits(0) if c_size == 0 else c_significand >> 2
  %4 = arith.cmpi eq, %c_size, %b0 : !bits
  %5 = arith.shrui %c_significand, %b2 : !bits
  %addend = arith.select %4, %b0, %5 : !bits
  // lead = 0 if c_size == 0 else product_exponent - (c_exponent + 1)
  %6 = arith.cmpi eq, %c_size, %b0 : !bits
  %7 = arith.addi %c_exponent, %c1 : i32
  %8 = arith.subi %product_exponent, %7 : i32
  %lead = arith.select %6, %c0, %8 : i32
  // The term with the lesser exponent is shifted to the other's, and takes the relative sign.
  %swap = arith.cmpi slt, %lead, %c0 : i32
  // minor_high, minor_low = shift_pair_sticky(product_high if swap else addend, product_low if swap else bits(0), absi(lead))
  %9 = arith.select %swap, %product_high, %addend : !bits
  %10 = arith.select %swap, %product_low, %b0 : !bits
  %11 = math.absi %lead : i32
  %minor_high, %minor_low = func.call @shift_pair_sticky(%9, %10, %11) : (!bits, !bits, i32) -> (!bits, !bits)
  // opposed = a ^ b ^ c < 0
  %12 = arith.xori %a, %b : !bits
  %13 = arith.xori %12, %c : !bits
  %opposed = arith.cmpi slt, %13, %b0 : !bits
  %term_high, %term_low = func.call @negate_pair_if(%opposed, %minor_high, %minor_low) : (i1, !bits, !bits) -> (!bits, !bits)
  %14 = arith.select %swap, %b0, %product_low : !bits
  %sum_low, %carry = arith.addui_extended %14, %term_low : !bits, i1
  // sum_high = (addend if swap else product_high) + term_high + bits(carry)
  %15 = arith.select %swap, %addend, %product_high : !bits
  %16 = arith.addi %15, %term_high : !bits
  %carry_bits = arith.extui %carry : i1 to !bits
  %sum_high = arith.addi %16, %carry_bits : !bits
  %17 = arith.cmpi slt, %sum_high, %b0 : !bits
  %high, %low = func.call @negate_pair_if(%17, %sum_high, %sum_low) : (i1, !bits, !bits) -> (!bits, !bits)
  // sign_bit = ((c if swap else a ^ b) ^ sum_high) & sign
  %18 = arith.xori %a, %b : !bits
  %19 = arith.select %swap, %c, %18 : !bits
  %20 = arith.xori %19, %sum_high : !bits
  %sign_bit = arith.andi %20, %sign : !bits
  // If the high word has cancelled, nothing was sticky, and the lowest bit is 0.
  %cancelled = arith.cmpi eq, %high, %b0 : !bits
  %21 = arith.shrui %low, %b1 : !bits
  %upper = arith.select %cancelled, %21, %high : !bits
  %lower = arith.select %cancelled, %b0, %low : !bits
  // shift = ctlz(upper | 1) - 1
  %22 = arith.ori %upper, %b1 : !bits
  %23 = math.ctlz %22 : !bits
  %shift = arith.subi %23, %b1 : !bits
  // significand = upper << shift | lower >> 1 >> (top - shift) | bits(lower << shift != 0)
  %24 = arith.shli %upper, %shift : !bits
  %25 = arith.shrui %lower, %b1 : !bits
  %26 = arith.subi %top, %shift : !bits
  %27 = arith.shrui %25, %26 : !bits
  %28 = arith.ori %24, %27 : !bits
  %29 = arith.shli %lower, %shift : !bits
  %30 = arith.cmpi ne, %29, %b0 : !bits
  %31 = arith.extui %30 : i1 to !bits
  %significand = arith.ori %28, %31 : !bits
  // exponent = product_exponent - minsi(lead, 0) - (width - 1 if cancelled else 0) - i32(shift)
  %32 = arith.minsi %lead, %c0 : i32
  %33 = arith.subi %product_exponent, %32 : i32
  %34 = arith.subi %width, %c1 : i32
  %35 = arith.select %cancelled, %34, %c0 : i32
  %36 = arith.subi %33, %35 : i32
  %shift_i32 = func.call @resize(%shift) : (!bits) -> i32
  %exponent = arith.subi %36, %shift_i32 : i32
  // finite = bits(0) if upper == 0 else round_pack(sign_bit, exponent, significand)
  %37 = arith.cmpi eq, %upper, %b0 : !bits
  %38 = func.call @round_pack(%sign_bit, %exponent, %significand) : (!bits, i32, !bits) -> !bits
  %finite = arith.select %37, %b0, %38 : !bits
  // With a product that is zero, infinite or NaN, or an addend that is infinite or NaN, the greater term is the sum.
  %is_special, %product_size = func.call @special_product(%a_size, %b_size) : (!bits, !bits) -> (i1, !bits)
  // greater = (a ^ b) & sign | product_size if ugt(product_size, c_size) else c
  %39 = arith.cmpi ugt, %product_size, %c_size : !bits
  %40 = arith.xori %a, %b : !bits
  %41 = arith.andi %40, %sign : !bits
  %42 = arith.ori %41, %product_size : !bits
  %greater = arith.select %39, %42, %c : !bits
  %43 = arith.cmpi eq, %c_size, %b0 : !bits
  %balanced = arith.select %43, %b0, %quiet_nan : !bits
  // special = balanced if opposed and product_size == c_size else greater
  %44 = arith.cmpi eq, %product_size, %c_size : !bits
  %45 = arith.andi %opposed, %44 : i1
  %special = arith.select %45, %balanced, %greater : !bits
  // return special if is_special or uge(c_size, infinite) else finite
  %46 = arith.cmpi uge, %c_size, %infinite : !bits
  %47 = arith.ori %is_special, %46 : i1
  %48 = arith.select %47, %special, %finite : !bits
  return %48 : !bits
}

// Whether a is less than, equal to, greater than or unordered with b.
func.func private @compare(%a: !bits, %b: !bits) -> (i1, i1, i1, i1) {
  %magnitude = arith.constant #magnitude
  %infinite = arith.constant #infinite
  %true = arith.constant true
  %b0 = arith.constant 0 : !bits
  %a_size = arith.andi %a, %magnitude : !bits
  %b_size = arith.andi %b, %magnitude : !bits
  // unordered = ugt(a_size, infinite) or ugt(b_size, infinite)
  %0 = arith.cmpi ugt, %a_size, %infinite : !bits
  %1 = arith.cmpi ugt, %b_size, %infinite : !bits
  %unordered = arith.ori %0, %1 : i1
  %ordered = arith.xori %unordered, %true : i1
  // a_key = -a_size if a < 0 else a_size
  %2 = arith.cmpi slt, %a, %b0 : !bits
  %3 = arith.subi %b0, %a_size : !bits
  %a_key = arith.select %2, %3, %a_size : !bits
  // b_key = -b_size if b < 0 else b_size
  %4 = arith.cmpi slt, %b, %b0 : !bits
  %5 = arith.subi %b0, %b_size : !bits
  %b_key = arith.select %4, %5, %b_size : !bits
  // return ordered and a_key < b_key, ordered and a_key == b_key, ordered and a_key > b_key, unordered
  %6 = arith.cmpi slt, %a_key, %b_key : !bits
  %7 = arith.andi %ordered, %6 : i1
  %8 = arith.cmpi eq, %a_key, %b_key : !bits
  %9 = arith.andi %ordered, %8 : i1
  %10 = arith.cmpi sgt, %a_key, %b_key : !bits
  %11 = arith.andi %ordered, %10 : i1
  return %7, %9, %11, %unordered : i1, i1, i1, i1
}
