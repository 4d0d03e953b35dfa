// Powers and roots, and the logarithm with extra precision that they need.

// The rounded sum and what it lost. `large` is 0, or no less than `small` in magnitude.
func.func private @exact_sum(%large: !float, %small: !float) -> (!float, !float) {
  %sum = arith.addf %large, %small : !float
  // return sum, (large - sum) + small
  %0 = arith.subf %large, %sum : !float
  %1 = arith.addf %0, %small : !float
  return %sum, %1 : !float, !float
}

// ln(x) as a sum of two floats, with some ten bits more than one holds. x is positive.
//
// With x = 2^k * m and c the eighth nearest to m, ln(x) = k ln(2) + ln(c) + 2 atanh(s), where s = (m - c) / (m + c).
func.func private @log_precise(%x: !float) -> (!float, !float) {
  %f8 = arith.constant 8.0 : !float
  %half = arith.constant 0.5 : !float
  %f0.125 = arith.constant 0.125 : !float
  %one = arith.constant 1.0 : !float
  %c6 = arith.constant 6 : i32
  %ln2_head = arith.constant #ln2_head
  %ln2_tail = arith.constant #ln2_tail
  %two = arith.constant 2.0 : !float
  %exponent, %m = func.call @log_parts(%x) : (!float) -> (i32, !float)
  %k = arith.sitofp %exponent : i32 to !float
  %0 = math.fma %m, %f8, %half fastmath<contract> : !float
  %eighths = arith.fptosi %0 : !float to i32
  %1 = arith.sitofp %eighths : i32 to !float
  %c = arith.mulf %1, %f0.125 : !float
  %numerator = arith.subf %m, %c : !float
  %denominator = arith.addf %m, %c : !float
  %inverse = arith.divf %one, %denominator {gangplank.moderate} : !float
  %2 = arith.mulf %numerator, %inverse : !float
  %s_head = func.call @head(%2) : (!float) -> !float
  %d_head = func.call @head(%denominator) : (!float) -> !float
  %3 = arith.subf %d_head, %c : !float
  %d_tail = arith.subf %m, %3 : !float
  // s_tail = ((numerator - s_head * d_head) - s_head * d_tail) * inverse
  %4 = arith.mulf %s_head, %d_head : !float
  %5 = arith.subf %numerator, %4 : !float
  %6 = arith.mulf %s_head, %d_tail : !float
  %7 = arith.subf %5, %6 : !float
  %s_tail = arith.mulf %7, %inverse : !float
  %s = arith.addf %s_head, %s_tail : !float
  %z = arith.mulf %s, %s : !float
  %row = arith.subi %eighths, %c6 : i32
  // coarse, lost = exact_sum(mad(k, ln2_head, lookup(log_heads, row)), s_head + s_head)
  %8 = func.call @lookup(%row) {table = #log_heads} : (i32) -> !float
  %9 = math.fma %k, %ln2_head, %8 fastmath<contract> : !float
  %10 = arith.addf %s_head, %s_head : !float
  %coarse, %lost = func.call @exact_sum(%9, %10) : (!float, !float) -> (!float, !float)
  // tails = mad(k, ln2_tail, lookup(log_tails, row)) + lost
  %11 = func.call @lookup(%row) {table = #log_tails} : (i32) -> !float
  %12 = math.fma %k, %ln2_tail, %11 fastmath<contract> : !float
  %tails = arith.addf %12, %lost : !float
  // fine = mad(s * z, polynomial(fine_log_series, z), mad(s_tail, 2.0, tails))
  %13 = arith.mulf %s, %z : !float
  %14 = gangplank.polynomial %z {coefficients = #fine_log_series} : !float
  %15 = math.fma %s_tail, %two, %tails fastmath<contract> : !float
  %fine = math.fma %13, %14, %15 fastmath<contract> : !float
  %high, %low = func.call @exact_sum(%coarse, %fine) : (!float, !float) -> (!float, !float)
  return %high, %low : !float, !float
}

// Precise enough that powers of ten give whole numbers.
func.func private @log10(%x: !float) -> !float {
  %log10e = arith.constant #log10e
  %log10e_tail = arith.constant #log10e_tail
  %log10e_head = arith.constant #log10e_head
  %high, %low = func.call @log_precise(%x) : (!float) -> (!float, !float)
  %leading = func.call @head(%high) : (!float) -> !float
  // rest = mad((high - leading) + low, log10e, leading * log10e_tail)
  %0 = arith.subf %high, %leading : !float
  %1 = arith.addf %0, %low : !float
  %2 = arith.mulf %leading, %log10e_tail : !float
  %rest = math.fma %1, %log10e, %2 fastmath<contract> : !float
  // return log_special(x, leading * log10e_head + rest)
  %3 = arith.mulf %leading, %log10e_head : !float
  %4 = arith.addf %3, %rest : !float
  %5 = func.call @log_special(%x, %4) : (!float, !float) -> !float
  return %5 : !float
}

// a^y for a positive, finite a.
func.func private @pow_positive(%a: !float, %y: !float) -> !float {
  %exp_limit = arith.constant #exp_limit
  %zero = arith.constant 0.0 : !float
  %one = arith.constant 1.0 : !float
  %high, %low = func.call @log_precise(%a) : (!float) -> (!float, !float)
  %log_head = func.call @head(%high) : (!float) -> !float
  %0 = arith.subf %high, %log_head : !float
  %log_tail = arith.addf %0, %low : !float
  %y_head = func.call @head(%y) : (!float) -> !float
  // product, lost = exact_sum(y_head * log_head, mad(y - y_head, log_head, y * log_tail))
  %1 = arith.mulf %y_head, %log_head : !float
  %2 = arith.subf %y, %y_head : !float
  %3 = arith.mulf %y, %log_tail : !float
  %4 = math.fma %2, %log_head, %3 fastmath<contract> : !float
  %product, %lost = func.call @exact_sum(%1, %4) : (!float, !float) -> (!float, !float)
  // k, m = exp_parts(product, lost if absf(product) < exp_limit else 0.0)
  %5 = math.absf %product : !float
  %6 = arith.cmpf olt, %5, %exp_limit : !float
  %7 = arith.select %6, %lost, %zero : !float
  %k, %m = func.call @exp_parts(%product, %7) : (!float, !float) -> (i32, !float)
  // return scale(m + 1.0, k)
  %8 = arith.addf %m, %one : !float
  %9 = func.call @scale(%8, %k) : (!float, i32) -> !float
  return %9 : !float
}

func.func private @powf(%x: !float, %y: !float) -> !float {
  %pow_limit = arith.constant #pow_limit
  %b0 = arith.constant 0 : !bits
  %inf = arith.constant #inf
  %zero = arith.constant 0.0 : !float
  %half = arith.constant 0.5 : !float
  %true = arith.constant true
  %one_bits = arith.constant #one_bits
  %magnitude = arith.constant #magnitude
  %nan = arith.constant #nan
  %one = arith.constant 1.0 : !float
  // At the limit, as at infinity, the exponent is even and takes any base but 1 out of range.
  %power = func.call @limit(%y, %pow_limit) : (!float, !float) -> !float
  %a = math.absf %x : !float
  %0 = arith.bitcast %a : !float to !bits
  %zero_base = arith.cmpi eq, %0, %b0 : !bits
  %1 = math.isinf %x : !float
  %extreme = arith.ori %zero_base, %1 : i1
  // vanishes = zero_base ^ (bitcast(y) < 0)
  %2 = arith.bitcast %y : !float to !bits
  %3 = arith.cmpi slt, %2, %b0 : !bits
  %vanishes = arith.xori %zero_base, %3 : i1
  // size = (0.0 if vanishes else inf) if extreme else pow_positive(a, power)
  %4 = arith.select %vanishes, %zero, %inf : !float
  %5 = func.call @pow_positive(%a, %power) : (!float, !float) -> !float
  %size = arith.select %extreme, %4, %5 : !float
  %6 = math.trunc %power : !float
  %whole = arith.cmpf oeq, %6, %power : !float
  %halved = arith.mulf %power, %half : !float
  // odd = whole and trunc(halved) != halved
  %7 = math.trunc %halved : !float
  %8 = arith.cmpf une, %7, %halved : !float
  %odd = arith.andi %whole, %8 : i1
  %9 = math.copysign %size, %x : !float
  %signed = arith.select %odd, %9, %size : !float
  // undefined = isnan(x) or isnan(y) or (bitcast(x) < 0 and not (whole or extreme))
  %10 = math.isnan %x : !float
  %11 = math.isnan %y : !float
  %12 = arith.ori %10, %11 : i1
  %13 = arith.bitcast %x : !float to !bits
  %14 = arith.cmpi slt, %13, %b0 : !bits
  %15 = arith.ori %whole, %extreme : i1
  %16 = arith.xori %15, %true : i1
  %17 = arith.andi %14, %16 : i1
  %undefined = arith.ori %12, %17 : i1
  // trivial = bitcast(x) == one_bits or bitcast(y) & magnitude == 0
  %18 = arith.bitcast %x : !float to !bits
  %19 = arith.cmpi eq, %18, %one_bits : !bits
  %20 = arith.bitcast %y : !float to !bits
  %21 = arith.andi %20, %magnitude : !bits
  %22 = arith.cmpi eq, %21, %b0 : !bits
  %trivial = arith.ori %19, %22 : i1
  // return 1.0 if trivial else (nan if undefined else signed)
  %23 = arith.select %undefined, %nan, %signed : !float
  %24 = arith.select %trivial, %one, %23 : !float
  return %24 : !float
}

// One step of Newton's method, from a guess that has half of the digits.
func.func private @cbrt(%x: !float) -> !float {
  %c1200 = arith.constant 1200 : i32
  %c3 = arith.constant 3 : i32
  %c400 = arith.constant 400 : i32
  %one = arith.constant 1.0 : !float
  %f0.3333333333333333 = arith.constant 0.3333333333333333 : !float
  %b0 = arith.constant 0 : !bits
  %a = math.absf %x : !float
  %k, %m = func.call @log_parts(%a) : (!float) -> (i32, !float)
  // thirds = (k + 1200) / 3 - 400
  %0 = arith.addi %k, %c1200 : i32
  %1 = arith.divui %0, %c3 : i32
  %thirds = arith.subi %1, %c400 : i32
  %2 = arith.muli %thirds, %c3 : i32
  %left = arith.subi %k, %2 : i32
  // guess = polynomial(cbrt_series, m - 1.0) * lookup(cube_roots, left)
  %3 = arith.subf %m, %one : !float
  %4 = gangplank.polynomial %3 {coefficients = #cbrt_series} : !float
  %5 = func.call @lookup(%left) {table = #cube_roots} : (i32) -> !float
  %guess = arith.mulf %4, %5 : !float
  // root = mad(m * power_of_two(left) / (guess * guess) - guess, 0.3333333333333333, guess)
  %6 = func.call @power_of_two(%left) : (i32) -> !float
  %7 = arith.mulf %m, %6 : !float
  %8 = arith.mulf %guess, %guess : !float
  %9 = arith.divf %7, %8 {gangplank.moderate} : !float
  %10 = arith.subf %9, %guess : !float
  %root = math.fma %10, %f0.3333333333333333, %guess fastmath<contract> : !float
  // ordinary = bitcast(a) != 0 and isfinite(x)
  %11 = arith.bitcast %a : !float to !bits
  %12 = arith.cmpi ne, %11, %b0 : !bits
  %13 = math.isfinite %x : !float
  %ordinary = arith.andi %12, %13 : i1
  // return copysign(root * power_of_two(thirds), x) if ordinary else x
  %14 = func.call @power_of_two(%thirds) : (i32) -> !float
  %15 = arith.mulf %root, %14 : !float
  %16 = math.copysign %15, %x : !float
  %17 = arith.select %ordinary, %16, %x : !float
  return %17 : !float
}
