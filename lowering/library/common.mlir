// What the math routines share.
//
// Every file is read after one of `formats/`, which defines `!float`, `!bits` and the `#` constants.
// Two callees have no definition, and are expanded when a file is read:
//
//   @lookup(i) {table}   the entries from number `i` on, one for each result, by selects
//   @resize(n)           `arith.extui`, `arith.trunci` or nothing, as the two widths require
//
// A routine that has the name of a `math` op and takes `!float`s, such as `@exp`, is what that op becomes in a kernel.
//
// A comment above several ops gives their formula. There, `mad` is a multiply-add that may be fused, `>>` is a logical
// shift, `<` on integers is signed and `ult` is not, and a type used as a function is a resize.
//
// A division or a square root is correctly rounded, at some cost. With `afn` it is the driver's. `gangplank.moderate`
// asks for 2.5 ulp at either width, and promises a divisor of magnitude 2^-125 to 2^125 wherever the result is used.
//
// Drivers inline every call, and software drivers run both sides of every branch. So a routine computes the general
// case once and selects the special ones. Only those named `quick` rely on a fused multiply-add.

// 2^k, for k in the range of normal numbers.
func.func private @power_of_two(%k: i32) -> !float {
  %bias = arith.constant #bias
  %fraction_width = arith.constant #fraction_width
  // return bitcast(bits(k + bias) << fraction_width)
  %0 = arith.addi %k, %bias : i32
  %1 = func.call @resize(%0) : (i32) -> !bits
  %2 = arith.shli %1, %fraction_width : !bits
  %3 = arith.bitcast %2 : !bits to !float
  return %3 : !float
}

// x * 2^k, in two steps so that it overflows and underflows as it should.
func.func private @scale(%x: !float, %k: i32) -> !float {
  %c1 = arith.constant 1 : i32
  %first = arith.shrsi %k, %c1 : i32
  // return x * power_of_two(first) * power_of_two(k - first)
  %0 = func.call @power_of_two(%first) : (i32) -> !float
  %1 = arith.mulf %x, %0 : !float
  %2 = arith.subi %k, %first : i32
  %3 = func.call @power_of_two(%2) : (i32) -> !float
  %4 = arith.mulf %1, %3 : !float
  return %4 : !float
}

// x with its magnitude capped at `bound`. A NaN is capped too.
func.func private @limit(%x: !float, %bound: !float) -> !float {
  %magnitude = arith.constant #magnitude
  %sign = arith.constant #sign
  %raw = arith.bitcast %x : !float to !bits
  // return bitcast(minui(raw & magnitude, bitcast(bound)) | raw & sign)
  %0 = arith.andi %raw, %magnitude : !bits
  %1 = arith.bitcast %bound : !float to !bits
  %2 = arith.minui %0, %1 : !bits
  %3 = arith.andi %raw, %sign : !bits
  %4 = arith.ori %2, %3 : !bits
  %5 = arith.bitcast %4 : !bits to !float
  return %5 : !float
}

// The leading half of the digits of x. The product of two heads is exact.
func.func private @head(%x: !float) -> !float {
  %head_mask = arith.constant #head_mask
  // return bitcast(bitcast(x) & head_mask)
  %0 = arith.bitcast %x : !float to !bits
  %1 = arith.andi %0, %head_mask : !bits
  %2 = arith.bitcast %1 : !bits to !float
  return %2 : !float
}

func.func private @unless_nan(%x: !float, %result: !float) -> !float {
  // return x if isnan(x) else result
  %0 = math.isnan %x : !float
  %1 = arith.select %0, %x, %result : !float
  return %1 : !float
}

// Halves go away from zero.
func.func private @round(%x: !float) -> !float {
  %half = arith.constant 0.5 : !float
  %one = arith.constant 1.0 : !float
  %zero = arith.constant 0.0 : !float
  %whole = math.trunc %x : !float
  // up = absf(x - whole) >= 0.5 and isfinite(x)
  %0 = arith.subf %x, %whole : !float
  %1 = math.absf %0 : !float
  %2 = arith.cmpf oge, %1, %half : !float
  %3 = math.isfinite %x : !float
  %up = arith.andi %2, %3 : i1
  // return copysign(absf(whole) + (1.0 if up else 0.0), x)
  %4 = math.absf %whole : !float
  %5 = arith.select %up, %one, %zero : !float
  %6 = arith.addf %4, %5 : !float
  %7 = math.copysign %6, %x : !float
  return %7 : !float
}
