// Division of 64-bit integers, for targets that keep them in pairs of words.

func.func private @approximate(%value: i64) -> f32 {
  %w32 = arith.constant 32 : i64
  %f4294967296 = arith.constant 4294967296.0 : f32
  // return mad(uitofp(i32(value >> 32), f32), 4294967296.0, uitofp(i32(value), f32))
  %0 = arith.shrui %value, %w32 : i64
  %1 = arith.trunci %0 : i64 to i32
  %2 = arith.uitofp %1 : i32 to f32
  %value_i32 = arith.trunci %value : i64 to i32
  %3 = arith.uitofp %value_i32 : i32 to f32
  %4 = math.fma %2, %f4294967296, %3 fastmath<contract> : f32
  return %4 : f32
}

// Moves some 18 more bits of the quotient out of the remainder. `inverse` is low enough that it never takes too much.
func.func private @quotient_step(%quotient: i64, %rest: i64, %divisor: i64, %inverse: f32) -> (i64, i64) {
  %f2.3283064365386963em10 = arith.constant 2.3283064365386963e-10 : f32
  %f4294967296 = arith.constant 4294967296.0 : f32
  %w32 = arith.constant 32 : i64
  %0 = func.call @approximate(%rest) : (i64) -> f32
  %estimate = arith.mulf %0, %inverse : f32
  %1 = arith.mulf %estimate, %f2.3283064365386963em10 : f32
  %high = arith.fptoui %1 : f32 to i32
  // low = fptoui(estimate - uitofp(high, f32) * 4294967296.0)
  %2 = arith.uitofp %high : i32 to f32
  %3 = arith.mulf %2, %f4294967296 : f32
  %4 = arith.subf %estimate, %3 : f32
  %low = arith.fptoui %4 : f32 to i32
  // step = i64(high) << 32 | i64(low)
  %high_i64 = arith.extui %high : i32 to i64
  %5 = arith.shli %high_i64, %w32 : i64
  %low_i64 = arith.extui %low : i32 to i64
  %step = arith.ori %5, %low_i64 : i64
  // return quotient + step, rest - step * divisor
  %6 = arith.addi %quotient, %step : i64
  %7 = arith.muli %step, %divisor : i64
  %8 = arith.subi %rest, %7 : i64
  return %6, %8 : i64, i64
}

// The quotient and the remainder.
func.func private @divide_unsigned(%dividend: i64, %divisor: i64) -> (i64, i64) {
  %w32 = arith.constant 32 : i64
  %w0 = arith.constant 0 : i64
  %f0.9999980926513672 = arith.constant 0.9999980926513672 : f32
  %0 = arith.ori %dividend, %divisor : i64
  %1 = arith.shrui %0, %w32 : i64
  %2 = arith.cmpi eq, %1, %w0 : i64
  %quotient, %rest = scf.if %2 -> (i64, i64) {
    // quotient = i64(i32(dividend) / i32(divisor))
    %dividend_i32 = arith.trunci %dividend : i64 to i32
    %divisor_i32 = arith.trunci %divisor : i64 to i32
    %3 = arith.divui %dividend_i32, %divisor_i32 : i32
    %quotient_2 = arith.extui %3 : i32 to i64
    // rest = i64(i32(dividend) - i32(quotient) * i32(divisor))
    %dividend_i32_2 = arith.trunci %dividend : i64 to i32
    %quotient_2_i32 = arith.trunci %quotient_2 : i64 to i32
    %divisor_i32_2 = arith.trunci %divisor : i64 to i32
    %4 = arith.muli %quotient_2_i32, %divisor_i32_2 : i32
    %5 = arith.subi %dividend_i32_2, %4 : i32
    %rest_2 = arith.extui %5 : i32 to i64
    scf.yield %quotient_2, %rest_2 : i64, i64
  } else {
    // 1 - 2^-19.
    %6 = func.call @approximate(%divisor) : (i64) -> f32
    %inverse = arith.divf %f0.9999980926513672, %6 fastmath<afn> : f32
    %q1, %r1 = func.call @quotient_step(%w0, %dividend, %divisor, %inverse) : (i64, i64, i64, f32) -> (i64, i64)
    %q2, %r2 = func.call @quotient_step(%q1, %r1, %divisor, %inverse) : (i64, i64, i64, f32) -> (i64, i64)
    %q3, %r3 = func.call @quotient_step(%q2, %r2, %divisor, %inverse) : (i64, i64, i64, f32) -> (i64, i64)
    %q4, %r4 = func.call @quotient_step(%q3, %r3, %divisor, %inverse) : (i64, i64, i64, f32) -> (i64, i64)
    %short = arith.cmpi uge, %r4, %divisor : i64
    %short_i64 = arith.extui %short : i1 to i64
    %quotient_3 = arith.addi %q4, %short_i64 : i64
    %7 = arith.subi %r4, %divisor : i64
    %rest_3 = arith.select %short, %7, %r4 : i64
    scf.yield %quotient_3, %rest_3 : i64, i64
  }
  return %quotient, %rest : i64, i64
}
