// `gangplank.polynomial` on emulated f64: Horner's rule in signed fixed point.
//
// The argument has 63 bits after the point. Coefficients and sums have 62.

func.func private @to_fixed(%x: !bits) -> i64 {
  %b63 = arith.constant 63 : !bits
  %fraction_width = arith.constant #fraction_width
  // return to_integer(x + (bits(63) << fraction_width))
  %0 = arith.shli %b63, %fraction_width : !bits
  %1 = arith.addi %x, %0 : !bits
  %2 = func.call @to_integer(%1) : (!bits) -> i64
  return %2 : i64
}

// sum * x + coefficient.
func.func private @horner_step(%sum: i64, %x: i64, %coefficient: i64) -> i64 {
  %w1 = arith.constant 1 : i64
  %0, %product = arith.mulsi_extended %sum, %x : i64
  // return (product << 1) + coefficient
  %1 = arith.shli %product, %w1 : i64
  %2 = arith.addi %1, %coefficient : i64
  return %2 : i64
}

func.func private @from_fixed(%sum: i64) -> !bits {
  %w0 = arith.constant 0 : i64
  %b0 = arith.constant 0 : !bits
  %b62 = arith.constant 62 : !bits
  %fraction_width = arith.constant #fraction_width
  // return bits(0) if sum == 0 else from_integer(sum, sum < 0) - (bits(62) << fraction_width)
  %0 = arith.cmpi eq, %sum, %w0 : i64
  %1 = arith.cmpi slt, %sum, %w0 : i64
  %2 = func.call @from_integer(%sum, %1) : (i64, i1) -> !bits
  %3 = arith.shli %b62, %fraction_width : !bits
  %4 = arith.subi %2, %3 : !bits
  %5 = arith.select %0, %b0, %4 : !bits
  return %5 : !bits
}
