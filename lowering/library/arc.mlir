// Inverse trigonometric functions.

// The angle is a number of eighths of a turn, plus or minus the arctangent of a ratio of at most 1/2.
func.func private @atan2(%y: !float, %x: !float) -> !float {
  %magnitude = arith.constant #magnitude
  %huge = arith.constant #huge
  %tiny = arith.constant 8.673617379884035e-19 : !float
  %vast = arith.constant 1152921504606846976.0 : !float
  %f0.0625 = arith.constant 0.0625 : !float
  %one = arith.constant 1.0 : !float
  %infinite = arith.constant #infinite
  %zero = arith.constant 0.0 : !float
  %b0 = arith.constant 0 : !bits
  %c2 = arith.constant 2 : i32
  %c4 = arith.constant 4 : i32
  %quarter_pi_tail = arith.constant #quarter_pi_tail
  %nan = arith.constant #nan
  %quarter_pi_head = arith.constant #quarter_pi_head
  %0 = arith.bitcast %y : !float to !bits
  %rise = arith.andi %0, %magnitude : !bits
  %1 = arith.bitcast %x : !float to !bits
  %run = arith.andi %1, %magnitude : !bits
  %short = arith.minui %rise, %run : !bits
  %long = arith.maxui %rise, %run : !bits
  // Extremes are brought to where a sum cannot overflow, nor a difference be flushed to zero.
  // factor = 0.0625 if ugt(long, bitcast(huge)) else (2^60 if ult(long, bitcast(2^-60)) else 1.0)
  %tiny_bits = arith.bitcast %tiny : !float to !bits
  %is_tiny = arith.cmpi ult, %long, %tiny_bits : !bits
  %raising = arith.select %is_tiny, %vast, %one : !float
  %2 = arith.bitcast %huge : !float to !bits
  %3 = arith.cmpi ugt, %long, %2 : !bits
  %factor = arith.select %3, %f0.0625, %raising : !float
  %4 = arith.bitcast %short : !bits to !float
  %small = arith.mulf %4, %factor : !float
  %5 = arith.bitcast %long : !bits to !float
  %large = arith.mulf %5, %factor : !float
  // diagonal = small + small > large or short == infinite
  %6 = arith.addf %small, %small : !float
  %7 = arith.cmpf ogt, %6, %large : !float
  %8 = arith.cmpi eq, %short, %infinite : !bits
  %diagonal = arith.ori %7, %8 : i1
  // ratio = (small - large if diagonal else small) / (small + large if diagonal else large)
  %9 = arith.subf %small, %large : !float
  %10 = arith.select %diagonal, %9, %small : !float
  %11 = arith.addf %small, %large : !float
  %12 = arith.select %diagonal, %11, %large : !float
  %ratio = arith.divf %10, %12 : !float
  // Nor have two zeros or two infinities a quotient.
  // t = 0.0 if small == 0.0 or long == infinite else ratio
  %13 = arith.cmpf oeq, %small, %zero : !float
  %14 = arith.cmpi eq, %long, %infinite : !bits
  %15 = arith.ori %13, %14 : i1
  %t = arith.select %15, %zero, %ratio : !float
  %z = arith.mulf %t, %t : !float
  // angle = mad(t * z, polynomial(atan_series, z), t)
  %16 = arith.mulf %t, %z : !float
  %17 = gangplank.polynomial %z {coefficients = #atan_series} : !float
  %angle = math.fma %16, %17, %t fastmath<contract> : !float
  %steep = arith.cmpi ugt, %rise, %run : !bits
  %18 = arith.bitcast %x : !float to !bits
  %behind = arith.cmpi slt, %18, %b0 : !bits
  // in_quadrant = 2 - i32(diagonal) if steep else i32(diagonal)
  %diagonal_i32 = arith.extui %diagonal : i1 to i32
  %19 = arith.subi %c2, %diagonal_i32 : i32
  %in_quadrant = arith.select %steep, %19, %diagonal_i32 : i32
  // eighths = sitofp(4 - in_quadrant if behind else in_quadrant)
  %20 = arith.subi %c4, %in_quadrant : i32
  %21 = arith.select %behind, %20, %in_quadrant : i32
  %eighths = arith.sitofp %21 : i32 to !float
  // rest = mad(eighths, quarter_pi_tail, -angle if steep ^ behind else angle)
  %22 = arith.xori %steep, %behind : i1
  %23 = arith.negf %angle : !float
  %24 = arith.select %22, %23, %angle : !float
  %rest = math.fma %eighths, %quarter_pi_tail, %24 fastmath<contract> : !float
  // return nan if ugt(long, infinite) else copysign(eighths * quarter_pi_head + rest, y)
  %25 = arith.cmpi ugt, %long, %infinite : !bits
  %26 = arith.mulf %eighths, %quarter_pi_head : !float
  %27 = arith.addf %26, %rest : !float
  %28 = math.copysign %27, %y : !float
  %29 = arith.select %25, %nan, %28 : !float
  return %29 : !float
}

func.func private @atan(%x: !float) -> !float {
  %one = arith.constant 1.0 : !float
  %0 = func.call @atan2(%x, %one) : (!float, !float) -> !float
  return %0 : !float
}

// sqrt(1 - x^2).
func.func private @other_leg(%x: !float) -> !float {
  %one = arith.constant 1.0 : !float
  %half = arith.constant 0.5 : !float
  %one_bits = arith.constant #one_bits
  %nan = arith.constant #nan
  %a = math.absf %x : !float
  %gap = arith.subf %one, %a : !float
  // square = 1.0 - a * a if a < 0.5 else (gap + gap) - gap * gap
  %0 = arith.cmpf olt, %a, %half : !float
  %1 = arith.mulf %a, %a : !float
  %2 = arith.subf %one, %1 : !float
  %3 = arith.addf %gap, %gap : !float
  %4 = arith.mulf %gap, %gap : !float
  %5 = arith.subf %3, %4 : !float
  %square = arith.select %0, %2, %5 : !float
  // return nan if ugt(bitcast(a), one_bits) else sqrt(square)
  %6 = arith.bitcast %a : !float to !bits
  %7 = arith.cmpi ugt, %6, %one_bits : !bits
  %8 = math.sqrt %square : !float
  %9 = arith.select %7, %nan, %8 : !float
  return %9 : !float
}

func.func private @asin(%x: !float) -> !float {
  // return atan2(x, other_leg(x))
  %0 = func.call @other_leg(%x) : (!float) -> !float
  %1 = func.call @atan2(%x, %0) : (!float, !float) -> !float
  return %1 : !float
}

func.func private @acos(%x: !float) -> !float {
  // return atan2(other_leg(x), x)
  %0 = func.call @other_leg(%x) : (!float) -> !float
  %1 = func.call @atan2(%0, %x) : (!float, !float) -> !float
  return %1 : !float
}
