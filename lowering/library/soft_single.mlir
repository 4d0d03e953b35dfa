// The correctly rounded quotient and square root of f32, which need no fused multiply-add.
//
// The driver estimates the significand to within a few units. The residue of that is exact in integers, although its
// terms wrap round. A second estimate, from the residue, leaves a choice of two neighbours, which the residue settles.
// Any order will do for the ops of an estimate, and saying so spares them the guards of strict arithmetic.

// fptosi(sitofp(n) * factor)
func.func private @scale_integer(%n: i32, %factor: f32) -> i32 {
  %0 = arith.sitofp %n : i32 to f32
  %1 = arith.mulf %0, %factor fastmath<reassoc,contract> : f32
  %2 = arith.fptosi %1 : f32 to i32
  return %2 : i32
}

// Subnormal operands and results are taken for zeros.
func.func private @divide_flushing(%a: i32, %b: i32) -> i32 {
  %sign = arith.constant #sign
  %magnitude = arith.constant #magnitude
  %fraction = arith.constant #fraction
  %implicit = arith.constant #implicit
  %infinite = arith.constant #infinite
  %quiet_nan = arith.constant #quiet_nan
  %one_bits = arith.constant #one_bits
  %one = arith.constant 1.0 : f32
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c23 = arith.constant 23 : i32
  %c126 = arith.constant 126 : i32
  %c254 = arith.constant 254 : i32
  %a_fraction = arith.andi %a, %fraction : i32
  %b_fraction = arith.andi %b, %fraction : i32
  %divisor = arith.ori %b_fraction, %implicit : i32
  // From 1 to 2 times the divisor.
  // dividend = (a_fraction | implicit) << below
  %0 = arith.cmpi ult, %a_fraction, %b_fraction : i32
  %below = arith.extui %0 : i1 to i32
  %1 = arith.ori %a_fraction, %implicit : i32
  %dividend = arith.shli %1, %below : i32
  // inverse = 1.0 / bitcast(b_fraction | one_bits)
  %2 = arith.ori %b_fraction, %one_bits : i32
  %3 = arith.bitcast %2 : i32 to f32
  %inverse = arith.divf %one, %3 fastmath<reassoc,contract,afn> : f32
  %rough = func.call @scale_integer(%dividend, %inverse) : (i32, f32) -> i32
  // lower = rough + shrsi(scale_integer(target - rough * divisor, inverse), 23)
  %target = arith.shli %dividend, %c23 : i32
  %4 = arith.muli %rough, %divisor : i32
  %5 = arith.subi %target, %4 : i32
  %6 = func.call @scale_integer(%5, %inverse) : (i32, f32) -> i32
  %7 = arith.shrsi %6, %c23 : i32
  %lower = arith.addi %rough, %7 : i32
  // No quotient lies halfway between two floats.
  // significand = lower + i32(target - lower * divisor > divisor >> 1)
  %8 = arith.muli %lower, %divisor : i32
  %9 = arith.subi %target, %8 : i32
  %10 = arith.shrui %divisor, %c1 : i32
  %11 = arith.cmpi sgt, %9, %10 : i32
  %12 = arith.extui %11 : i1 to i32
  %significand = arith.addi %lower, %12 : i32
  // The leading bit of the significand adds 1 to the exponent field.
  // exponent = (a_size >> 23) - (b_size >> 23) + 126 - below
  %a_size = arith.andi %a, %magnitude : i32
  %b_size = arith.andi %b, %magnitude : i32
  %13 = arith.shrui %a_size, %c23 : i32
  %14 = arith.shrui %b_size, %c23 : i32
  %15 = arith.subi %13, %14 : i32
  %16 = arith.addi %15, %c126 : i32
  %exponent = arith.subi %16, %below : i32
  %17 = arith.shli %exponent, %c23 : i32
  %finite = arith.addi %17, %significand : i32
  // overflows = a_size == infinite or ult(b_size, implicit)
  %18 = arith.cmpi eq, %a_size, %infinite : i32
  %19 = arith.cmpi ult, %b_size, %implicit : i32
  %overflows = arith.ori %18, %19 : i1
  // vanishes = ult(a_size, implicit) or b_size == infinite
  %20 = arith.cmpi ult, %a_size, %implicit : i32
  %21 = arith.cmpi eq, %b_size, %infinite : i32
  %vanishes = arith.ori %20, %21 : i1
  // size = infinite if overflows or exponent >= 254 else (0 if vanishes or exponent < 0 else finite)
  %22 = arith.cmpi slt, %exponent, %c0 : i32
  %23 = arith.ori %vanishes, %22 : i1
  %24 = arith.select %23, %c0, %finite : i32
  %25 = arith.cmpi sge, %exponent, %c254 : i32
  %26 = arith.ori %overflows, %25 : i1
  %size = arith.select %26, %infinite, %24 : i32
  // undefined = ugt(maxui(a_size, b_size), infinite) or (overflows and vanishes)
  %27 = arith.maxui %a_size, %b_size : i32
  %28 = arith.cmpi ugt, %27, %infinite : i32
  %29 = arith.andi %overflows, %vanishes : i1
  %undefined = arith.ori %28, %29 : i1
  // return quiet_nan if undefined else (a ^ b) & sign | size
  %30 = arith.xori %a, %b : i32
  %31 = arith.andi %30, %sign : i32
  %32 = arith.ori %31, %size : i32
  %33 = arith.select %undefined, %quiet_nan, %32 : i32
  return %33 : i32
}

// A subnormal operand is taken for a zero.
func.func private @sqrt_flushing(%a: i32) -> i32 {
  %sign = arith.constant #sign
  %fraction = arith.constant #fraction
  %implicit = arith.constant #implicit
  %infinite = arith.constant #infinite
  %quiet_nan = arith.constant #quiet_nan
  %unit = arith.constant 0x34000000 : f32 // 2^-23
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c23 = arith.constant 23 : i32
  %c24 = arith.constant 24 : i32
  %c125 = arith.constant 125 : i32
  // From 1 to 4, with 23 bits after the point. The bias is odd.
  // radicand = (a & fraction | implicit) << (exponent & 1)
  %0 = arith.shrui %a, %c23 : i32
  %exponent = arith.addi %0, %c125 : i32
  %1 = arith.andi %a, %fraction : i32
  %2 = arith.ori %1, %implicit : i32
  %3 = arith.andi %exponent, %c1 : i32
  %radicand = arith.shli %2, %3 : i32
  // inverse = rsqrt(sitofp(radicand) * unit)
  %4 = arith.sitofp %radicand : i32 to f32
  %5 = arith.mulf %4, %unit fastmath<reassoc,contract> : f32
  %inverse = math.rsqrt %5 : f32
  %rough = func.call @scale_integer(%radicand, %inverse) : (i32, f32) -> i32
  // lower = rough + shrsi(scale_integer(target - rough * rough, inverse), 24)
  %target = arith.shli %radicand, %c23 : i32
  %6 = arith.muli %rough, %rough : i32
  %7 = arith.subi %target, %6 : i32
  %8 = func.call @scale_integer(%7, %inverse) : (i32, f32) -> i32
  %9 = arith.shrsi %8, %c24 : i32
  %lower = arith.addi %rough, %9 : i32
  // significand = lower + i32(target - lower * lower > lower)
  %10 = arith.muli %lower, %lower : i32
  %11 = arith.subi %target, %10 : i32
  %12 = arith.cmpi sgt, %11, %lower : i32
  %13 = arith.extui %12 : i1 to i32
  %significand = arith.addi %lower, %13 : i32
  // finite = (exponent >> 1 << 23) + significand
  %14 = arith.shrui %exponent, %c1 : i32
  %15 = arith.shli %14, %c23 : i32
  %finite = arith.addi %15, %significand : i32
  // nonzero = finite if ult(a, infinite) else (a if a == infinite else quiet_nan)
  %16 = arith.cmpi eq, %a, %infinite : i32
  %17 = arith.select %16, %a, %quiet_nan : i32
  %18 = arith.cmpi ult, %a, %infinite : i32
  %nonzero = arith.select %18, %finite, %17 : i32
  // return a & sign if a & infinite == 0 else nonzero
  %19 = arith.andi %a, %infinite : i32
  %20 = arith.cmpi eq, %19, %c0 : i32
  %21 = arith.andi %a, %sign : i32
  %22 = arith.select %20, %21, %nonzero : i32
  return %22 : i32
}

// x * factor if `wanted`, and otherwise x.
func.func private @scale_if(%wanted: i1, %x: i32, %factor: f32) -> i32 {
  %0 = arith.bitcast %x : i32 to f32
  %1 = arith.mulf %0, %factor : f32
  %2 = arith.bitcast %1 : f32 to i32
  %3 = arith.select %wanted, %2, %x : i32
  return %3 : i32
}

// In these two, a subnormal operand counts if the driver's multiplication keeps it. Then a divisor that compares
// unequal to zero is not taken for one.
func.func private @divide_single(%a: i32, %b: i32) -> i32 {
  %infinite = arith.constant #infinite
  %c0 = arith.constant 0 : i32
  %up = arith.constant 16777216.0 : f32
  // tiny = minui(a & infinite, b & infinite) == 0
  %0 = arith.andi %a, %infinite : i32
  %1 = arith.andi %b, %infinite : i32
  %2 = arith.minui %0, %1 : i32
  %tiny = arith.cmpi eq, %2, %c0 : i32
  // If the other operand overflows, the quotient is out of range anyway.
  %dividend = func.call @scale_if(%tiny, %a, %up) : (i1, i32, f32) -> i32
  %divisor = func.call @scale_if(%tiny, %b, %up) : (i1, i32, f32) -> i32
  %3 = func.call @divide_flushing(%dividend, %divisor) : (i32, i32) -> i32
  return %3 : i32
}

func.func private @sqrt_single(%a: i32) -> i32 {
  %infinite = arith.constant #infinite
  %c0 = arith.constant 0 : i32
  %up = arith.constant 16777216.0 : f32
  %down = arith.constant 0.000244140625 : f32
  %0 = arith.andi %a, %infinite : i32
  %tiny = arith.cmpi eq, %0, %c0 : i32
  %radicand = func.call @scale_if(%tiny, %a, %up) : (i1, i32, f32) -> i32
  %root = func.call @sqrt_flushing(%radicand) : (i32) -> i32
  %1 = func.call @scale_if(%tiny, %root, %down) : (i1, i32, f32) -> i32
  return %1 : i32
}
