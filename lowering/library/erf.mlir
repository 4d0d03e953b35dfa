// The error function and its complement.

// For |x| <= 1.
func.func private @erf_small(%x: !float) -> !float {
  %zero = arith.constant 0.0 : !float
  %slope = arith.constant 1.1283791670955126 : !float
  %square = arith.mulf %x, %x : !float
  // Where the square underflows, the product in a multiply-add that is not fused may be flushed too.
  // return x * slope if square == 0.0 else mad(x, polynomial(erf_series, square), x)
  %0 = gangplank.polynomial %square {coefficients = #erf_series} : !float
  %1 = math.fma %x, %0, %x fastmath<contract> : !float
  %2 = arith.cmpf oeq, %square, %zero : !float
  %3 = arith.mulf %x, %slope : !float
  %4 = arith.select %2, %3, %1 : !float
  return %4 : !float
}

// erfc(|x|) for |x| >= 1/2, as e^(-x^2) / (1 + 2|x|) times a factor that changes slowly.
func.func private @erfc_large(%x: !float) -> !float {
  %erfc_limit = arith.constant #erfc_limit
  %f3 = arith.constant 3.0 : !float
  %one = arith.constant 1.0 : !float
  %half = arith.constant 0.5 : !float
  %c1 = arith.constant 1 : i32
  %0 = math.absf %x : !float
  %a = func.call @limit(%0, %erfc_limit) : (!float, !float) -> !float
  %square = arith.mulf %a, %a : !float
  // The exponential would magnify the rounding error of the square.
  %leading = func.call @head(%a) : (!float) -> !float
  // excess = (square - leading * leading) - (a - leading) * (a + leading)
  %1 = arith.mulf %leading, %leading : !float
  %2 = arith.subf %square, %1 : !float
  %3 = arith.subf %a, %leading : !float
  %4 = arith.addf %a, %leading : !float
  %5 = arith.mulf %3, %4 : !float
  %excess = arith.subf %2, %5 : !float
  %6 = arith.negf %square : !float
  %k, %m = func.call @exp_parts(%6, %excess) : (!float, !float) -> (i32, !float)
  // q = polynomial(erfc_series, (a - 3.0) / (a + 3.0))
  %7 = arith.subf %a, %f3 : !float
  %8 = arith.addf %a, %f3 : !float
  %9 = arith.divf %7, %8 {gangplank.moderate} : !float
  %q = gangplank.polynomial %9 {coefficients = #erfc_series} : !float
  // return scale((mad(m, q, q) + m + 1.0) / (a + 0.5), k - 1)
  %10 = math.fma %m, %q, %q fastmath<contract> : !float
  %11 = arith.addf %10, %m : !float
  %12 = arith.addf %11, %one : !float
  %13 = arith.addf %a, %half : !float
  %14 = arith.divf %12, %13 : !float
  %15 = arith.subi %k, %c1 : i32
  %16 = func.call @scale(%14, %15) : (!float, i32) -> !float
  return %16 : !float
}

func.func private @erf(%x: !float) -> !float {
  %magnitude = arith.constant #magnitude
  %one_bits = arith.constant #one_bits
  %one = arith.constant 1.0 : !float
  %0 = arith.bitcast %x : !float to !bits
  %1 = arith.andi %0, %magnitude : !bits
  %2 = arith.cmpi ult, %1, %one_bits : !bits
  %result = scf.if %2 -> (!float) {
    %result_2 = func.call @erf_small(%x) : (!float) -> !float
    scf.yield %result_2 : !float
  } else {
    // result = unless_nan(x, copysign(1.0 - erfc_large(x), x))
    %3 = func.call @erfc_large(%x) : (!float) -> !float
    %4 = arith.subf %one, %3 : !float
    %5 = math.copysign %4, %x : !float
    %result_3 = func.call @unless_nan(%x, %5) : (!float, !float) -> !float
    scf.yield %result_3 : !float
  }
  return %result : !float
}

func.func private @erfc(%x: !float) -> !float {
  %magnitude = arith.constant #magnitude
  %one_bits = arith.constant #one_bits
  %implicit = arith.constant #implicit
  %one = arith.constant 1.0 : !float
  %b0 = arith.constant 0 : !bits
  %two = arith.constant 2.0 : !float
  %0 = arith.bitcast %x : !float to !bits
  %1 = arith.andi %0, %magnitude : !bits
  %2 = arith.subi %one_bits, %implicit : !bits
  %3 = arith.cmpi ult, %1, %2 : !bits
  %result = scf.if %3 -> (!float) {
    %4 = func.call @erf_small(%x) : (!float) -> !float
    %result_2 = arith.subf %one, %4 : !float
    scf.yield %result_2 : !float
  } else {
    %upper = func.call @erfc_large(%x) : (!float) -> !float
    // result = unless_nan(x, 2.0 - upper if bitcast(x) < 0 else upper)
    %5 = arith.bitcast %x : !float to !bits
    %6 = arith.cmpi slt, %5, %b0 : !bits
    %7 = arith.subf %two, %upper : !float
    %8 = arith.select %6, %7, %upper : !float
    %result_3 = func.call @unless_nan(%x, %8) : (!float, !float) -> !float
    scf.yield %result_3 : !float
  }
  return %result : !float
}
