// Conversions, and rounding to whole numbers, in integer arithmetic. See `soft_round.mlir`.

// `round_pack` for a significand whose leading bit is bit 63 of an i64.
func.func private @round_wide(%negative: i1, %exponent: i32, %significand: i64) -> !bits {
  %w1 = arith.constant 1 : i64
  %missing_width = arith.constant #missing_width
  %sign = arith.constant #sign
  %b0 = arith.constant 0 : !bits
  %0 = arith.shrui %significand, %w1 : i64
  %kept = arith.shrui %0, %missing_width : i64
  // inexact = kept << 1 << missing_width != significand
  %1 = arith.shli %kept, %w1 : i64
  %2 = arith.shli %1, %missing_width : i64
  %inexact = arith.cmpi ne, %2, %significand : i64
  // return round_pack(sign if negative else bits(0), exponent, bits(kept) | bits(inexact))
  %3 = arith.select %negative, %sign, %b0 : !bits
  %kept_bits = func.call @resize(%kept) : (i64) -> !bits
  %inexact_bits = arith.extui %inexact : i1 to !bits
  %4 = arith.ori %kept_bits, %inexact_bits : !bits
  %5 = func.call @round_pack(%3, %exponent, %4) : (!bits, i32, !bits) -> !bits
  return %5 : !bits
}

// `value` is read as unsigned unless `negative` is set.
func.func private @from_integer(%value: i64, %negative: i1) -> !bits {
  %w0 = arith.constant 0 : i64
  %w1 = arith.constant 1 : i64
  %b0 = arith.constant 0 : !bits
  %bias = arith.constant #bias
  %c63 = arith.constant 63 : i32
  %0 = arith.subi %w0, %value : i64
  %size = arith.select %negative, %0, %value : i64
  %1 = arith.ori %size, %w1 : i64
  %zeros = math.ctlz %1 : i64
  // return bits(0) if size == 0 else round_wide(negative, bias + 63 - i32(zeros), size << zeros)
  %2 = arith.cmpi eq, %size, %w0 : i64
  %3 = arith.addi %bias, %c63 : i32
  %zeros_i32 = arith.trunci %zeros : i64 to i32
  %4 = arith.subi %3, %zeros_i32 : i32
  %5 = arith.shli %size, %zeros : i64
  %6 = func.call @round_wide(%negative, %4, %5) : (i1, i32, i64) -> !bits
  %7 = arith.select %2, %b0, %6 : !bits
  return %7 : !bits
}

// Rounds towards zero. The result is right, signed or unsigned, wherever it fits.
func.func private @to_integer(%x: !bits) -> i64 {
  %magnitude = arith.constant #magnitude
  %fraction_width = arith.constant #fraction_width
  %bias = arith.constant #bias
  %exponent_width = arith.constant #exponent_width
  %sign = arith.constant #sign
  %missing_width = arith.constant #missing_width
  %c0 = arith.constant 0 : i32
  %w0 = arith.constant 0 : i64
  %c63 = arith.constant 63 : i32
  %b0 = arith.constant 0 : !bits
  // exponent = i32((x & magnitude) >> fraction_width) - bias
  %0 = arith.andi %x, %magnitude : !bits
  %1 = arith.shrui %0, %fraction_width : !bits
  %2 = func.call @resize(%1) : (!bits) -> i32
  %exponent = arith.subi %2, %bias : i32
  // significand = i64(x << exponent_width | sign) << missing_width
  %exponent_width_bits = func.call @resize(%exponent_width) : (i32) -> !bits
  %3 = arith.shli %x, %exponent_width_bits : !bits
  %4 = arith.ori %3, %sign : !bits
  %5 = func.call @resize(%4) : (!bits) -> i64
  %significand = arith.shli %5, %missing_width : i64
  // size = i64(0) if exponent < 0 else significand >> (63 - exponent & 63)
  %6 = arith.cmpi slt, %exponent, %c0 : i32
  %7 = arith.subi %c63, %exponent : i32
  %8 = arith.andi %7, %c63 : i32
  %9 = arith.extui %8 : i32 to i64
  %10 = arith.shrui %significand, %9 : i64
  %size = arith.select %6, %w0, %10 : i64
  // return -size if x < 0 else size
  %11 = arith.cmpi slt, %x, %b0 : !bits
  %12 = arith.subi %w0, %size : i64
  %13 = arith.select %11, %12, %size : i64
  return %13 : i64
}

func.func private @from_double(%x: i64) -> !bits {
  %w0x7FFFFFFFFFFFFFFF = arith.constant 0x7FFFFFFFFFFFFFFF : i64
  %w0 = arith.constant 0 : i64
  %w52 = arith.constant 52 : i64
  %c1023 = arith.constant 1023 : i32
  %bias = arith.constant #bias
  %w11 = arith.constant 11 : i64
  %w0x8000000000000000 = arith.constant 0x8000000000000000 : i64
  %w0x7FF0000000000000 = arith.constant 0x7FF0000000000000 : i64
  %quiet_nan = arith.constant #quiet_nan
  %size = arith.andi %x, %w0x7FFFFFFFFFFFFFFF : i64
  // finite = round_wide(x < 0, i32(size >> 52) - 1023 + bias, x << 11 | 0x8000000000000000)
  %0 = arith.cmpi slt, %x, %w0 : i64
  %1 = arith.shrui %size, %w52 : i64
  %2 = arith.trunci %1 : i64 to i32
  %3 = arith.subi %2, %c1023 : i32
  %4 = arith.addi %3, %bias : i32
  %5 = arith.shli %x, %w11 : i64
  %6 = arith.ori %5, %w0x8000000000000000 : i64
  %finite = func.call @round_wide(%0, %4, %6) : (i1, i32, i64) -> !bits
  // return quiet_nan if ugt(size, 0x7FF0000000000000) else finite
  %7 = arith.cmpi ugt, %size, %w0x7FF0000000000000 : i64
  %8 = arith.select %7, %quiet_nan, %finite : !bits
  return %8 : !bits
}

func.func private @to_double(%x: !bits) -> i64 {
  %magnitude = arith.constant #magnitude
  %infinite = arith.constant #infinite
  %bias = arith.constant #bias
  %c1023 = arith.constant 1023 : i32
  %c2047 = arith.constant 2047 : i32
  %w52 = arith.constant 52 : i64
  %b1 = arith.constant 1 : !bits
  %missing_width = arith.constant #missing_width
  %w12 = arith.constant 12 : i64
  %b0 = arith.constant 0 : !bits
  %w63 = arith.constant 63 : i64
  %w0 = arith.constant 0 : i64
  %size = arith.andi %x, %magnitude : !bits
  %exponent, %significand = func.call @unpack(%size) : (!bits) -> (i32, !bits)
  // field = 2047 if uge(size, infinite) else exponent - bias + 1023
  %0 = arith.cmpi uge, %size, %infinite : !bits
  %1 = arith.subi %exponent, %bias : i32
  %2 = arith.addi %1, %c1023 : i32
  %field = arith.select %0, %c2047, %2 : i32
  // nonzero = i64(field) << 52 | i64(significand << 1) << missing_width >> 12
  %field_i64 = arith.extui %field : i32 to i64
  %3 = arith.shli %field_i64, %w52 : i64
  %4 = arith.shli %significand, %b1 : !bits
  %5 = func.call @resize(%4) : (!bits) -> i64
  %6 = arith.shli %5, %missing_width : i64
  %7 = arith.shrui %6, %w12 : i64
  %nonzero = arith.ori %3, %7 : i64
  // return i64(x < 0) << 63 | (i64(0) if size == 0 else nonzero)
  %8 = arith.cmpi slt, %x, %b0 : !bits
  %9 = arith.extui %8 : i1 to i64
  %10 = arith.shli %9, %w63 : i64
  %11 = arith.cmpi eq, %size, %b0 : !bits
  %12 = arith.select %11, %w0, %nonzero : i64
  %13 = arith.ori %10, %12 : i64
  return %13 : i64
}

// A mask of the bits of x that are worth less than 1, and whether those are all that it has.
func.func private @fraction_bits(%x: !bits) -> (!bits, i1) {
  %magnitude = arith.constant #magnitude
  %fraction_width = arith.constant #fraction_width
  %bias = arith.constant #bias
  %c0 = arith.constant 0 : i32
  %fraction = arith.constant #fraction
  %width = arith.constant #width
  %c1 = arith.constant 1 : i32
  // exponent = i32((x & magnitude) >> fraction_width) - bias
  %0 = arith.andi %x, %magnitude : !bits
  %1 = arith.shrui %0, %fraction_width : !bits
  %2 = func.call @resize(%1) : (!bits) -> i32
  %exponent = arith.subi %2, %bias : i32
  %below_one = arith.cmpi slt, %exponent, %c0 : i32
  // return magnitude if below_one else fraction >> minui(exponent, width - 1), below_one
  %3 = arith.subi %width, %c1 : i32
  %4 = arith.minui %exponent, %3 : i32
  %5 = func.call @resize(%4) : (i32) -> !bits
  %6 = arith.shrui %fraction, %5 : !bits
  %7 = arith.select %below_one, %magnitude, %6 : !bits
  return %7, %below_one : !bits, i1
}

// x rounded towards zero, or with `away` from it.
func.func private @round_directed(%x: !bits, %away: i1) -> !bits {
  %one_bits = arith.constant #one_bits
  %b1 = arith.constant 1 : !bits
  %b0 = arith.constant 0 : !bits
  %mask, %below_one = func.call @fraction_bits(%x) : (!bits) -> (!bits, i1)
  %dropped = arith.andi %x, %mask : !bits
  %0 = arith.addi %mask, %b1 : !bits
  %unit = arith.select %below_one, %one_bits, %0 : !bits
  // return (x ^ dropped) + (unit if away and dropped != 0 else bits(0))
  %1 = arith.xori %x, %dropped : !bits
  %2 = arith.cmpi ne, %dropped, %b0 : !bits
  %3 = arith.andi %away, %2 : i1
  %4 = arith.select %3, %unit, %b0 : !bits
  %5 = arith.addi %1, %4 : !bits
  return %5 : !bits
}

func.func private @trunc(%x: !bits) -> !bits {
  %mask, %0 = func.call @fraction_bits(%x) : (!bits) -> (!bits, i1)
  // return x ^ x & mask
  %1 = arith.andi %x, %mask : !bits
  %2 = arith.xori %x, %1 : !bits
  return %2 : !bits
}

func.func private @floor(%x: !bits) -> !bits {
  %b0 = arith.constant 0 : !bits
  // return round_directed(x, x < 0)
  %0 = arith.cmpi slt, %x, %b0 : !bits
  %1 = func.call @round_directed(%x, %0) : (!bits, i1) -> !bits
  return %1 : !bits
}

func.func private @ceil(%x: !bits) -> !bits {
  %b0 = arith.constant 0 : !bits
  // return round_directed(x, x >= 0)
  %0 = arith.cmpi sge, %x, %b0 : !bits
  %1 = func.call @round_directed(%x, %0) : (!bits, i1) -> !bits
  return %1 : !bits
}

func.func private @roundeven(%x: !bits) -> !bits {
  %b1 = arith.constant 1 : !bits
  %b0 = arith.constant 0 : !bits
  %one_bits = arith.constant #one_bits
  %implicit = arith.constant #implicit
  %true = arith.constant true
  %mask, %below_one = func.call @fraction_bits(%x) : (!bits) -> (!bits, i1)
  // The bias is odd, so from 1 to 2 the exponent's lowest bit stands in for the implicit one.
  // odd = x & mask + 1 != 0
  %0 = arith.addi %mask, %b1 : !bits
  %1 = arith.andi %x, %0 : !bits
  %odd = arith.cmpi ne, %1, %b0 : !bits
  // threshold = one_bits - implicit if below_one else (mask >> 1) + bits(not odd)
  %2 = arith.subi %one_bits, %implicit : !bits
  %3 = arith.shrui %mask, %b1 : !bits
  %4 = arith.xori %odd, %true : i1
  %5 = arith.extui %4 : i1 to !bits
  %6 = arith.addi %3, %5 : !bits
  %threshold = arith.select %below_one, %2, %6 : !bits
  // return round_directed(x, ugt(x & mask, threshold))
  %7 = arith.andi %x, %mask : !bits
  %8 = arith.cmpi ugt, %7, %threshold : !bits
  %9 = func.call @round_directed(%x, %8) : (!bits, i1) -> !bits
  return %9 : !bits
}
