// The correctly rounded square root of an f64, in integer arithmetic. See `soft_round.mlir`.

// One step of Newton's method, which adds 17 bits to `root`. `residue` is the leading part of radicand - root^2.
func.func private @refine_root(%root: !bits, %residue: !bits, %slope: f32) -> !bits {
  %half = arith.constant 0.5 : f32
  %b17 = arith.constant 17 : !bits
  // step = fptosi(floor(mad(sitofp(i32(residue), f32), slope, 0.5)))
  %residue_i32 = func.call @resize(%residue) : (!bits) -> i32
  %0 = arith.sitofp %residue_i32 : i32 to f32
  %1 = math.fma %0, %slope, %half fastmath<contract> : f32
  %2 = math.floor %1 : f32
  %step = arith.fptosi %2 : f32 to i32
  // return (root << 17) + extsi(step, B)
  %3 = arith.shli %root, %b17 : !bits
  %4 = arith.extsi %step : i32 to !bits
  %5 = arith.addi %3, %4 : !bits
  return %5 : !bits
}

func.func private @sqrt(%a: !bits) -> !bits {
  %magnitude = arith.constant #magnitude
  %c1 = arith.constant 1 : i32
  %c0 = arith.constant 0 : i32
  %b11 = arith.constant 11 : !bits
  %b10 = arith.constant 10 : !bits
  %b24 = arith.constant 24 : !bits
  %f64 = arith.constant 64.0 : f32
  %b12 = arith.constant 12 : !bits
  %b6 = arith.constant 6 : !bits
  %f16 = arith.constant 16.0 : f32
  %b22 = arith.constant 22 : !bits
  %f32 = arith.constant 32.0 : f32
  %b56 = arith.constant 56 : !bits
  %b0 = arith.constant 0 : !bits
  %bias = arith.constant #bias
  %b8 = arith.constant 8 : !bits
  %infinite = arith.constant #infinite
  %quiet_nan = arith.constant #quiet_nan
  %0 = arith.andi %a, %magnitude : !bits
  %exponent, %significand = func.call @unpack(%0) : (!bits) -> (i32, !bits)
  // From 1 to 4, with 52 bits after the point. The bias is odd.
  // radicand = significand >> 11 if exponent & 1 != 0 else significand >> 10
  %1 = arith.andi %exponent, %c1 : i32
  %2 = arith.cmpi ne, %1, %c0 : i32
  %3 = arith.shrui %significand, %b11 : !bits
  %4 = arith.shrui %significand, %b10 : !bits
  %radicand = arith.select %2, %3, %4 : !bits
  // estimate = sqrt(sitofp(i32(radicand >> 24), f32))
  %5 = arith.shrui %radicand, %b24 : !bits
  %6 = func.call @resize(%5) : (!bits) -> i32
  %7 = arith.sitofp %6 : i32 to f32
  %estimate = math.sqrt %7 fastmath<afn> : f32
  // Roots with 20, 37 and 54 bits after the point. Each residue is exact, although its terms wrap round.
  // coarse = bits(fptosi(estimate * 64.0))
  %8 = arith.mulf %estimate, %f64 : f32
  %9 = arith.fptosi %8 : f32 to i32
  %coarse = func.call @resize(%9) : (i32) -> !bits
  // middle = refine_root(coarse, shrsi(radicand - (coarse * coarse << 12), 6), 16.0 / estimate)
  %10 = arith.muli %coarse, %coarse : !bits
  %11 = arith.shli %10, %b12 : !bits
  %12 = arith.subi %radicand, %11 : !bits
  %13 = arith.shrsi %12, %b6 : !bits
  %14 = arith.divf %f16, %estimate fastmath<afn> : f32
  %middle = func.call @refine_root(%coarse, %13, %14) : (!bits, !bits, f32) -> !bits
  // fine = refine_root(middle, shrsi((radicand << 22) - middle * middle, 12), 32.0 / estimate)
  %15 = arith.shli %radicand, %b22 : !bits
  %16 = arith.muli %middle, %middle : !bits
  %17 = arith.subi %15, %16 : !bits
  %18 = arith.shrsi %17, %b12 : !bits
  %19 = arith.divf %f32, %estimate fastmath<afn> : f32
  %fine = func.call @refine_root(%middle, %18, %19) : (!bits, !bits, f32) -> !bits
  // residue = (radicand << 56) - fine * fine
  %20 = arith.shli %radicand, %b56 : !bits
  %21 = arith.muli %fine, %fine : !bits
  %residue = arith.subi %20, %21 : !bits
  // root = fine - bits(residue < 0)
  %22 = arith.cmpi slt, %residue, %b0 : !bits
  %23 = arith.extui %22 : i1 to !bits
  %root = arith.subi %fine, %23 : !bits
  // finite = round_pack(0, exponent + bias >> 1, root << 8 | bits(residue != 0))
  %24 = arith.addi %exponent, %bias : i32
  %25 = arith.shrui %24, %c1 : i32
  %26 = arith.shli %root, %b8 : !bits
  %27 = arith.cmpi ne, %residue, %b0 : !bits
  %28 = arith.extui %27 : i1 to !bits
  %29 = arith.ori %26, %28 : !bits
  %finite = func.call @round_pack(%b0, %25, %29) : (!bits, i32, !bits) -> !bits
  // unchanged = a & magnitude == 0 or a == infinite
  %30 = arith.andi %a, %magnitude : !bits
  %31 = arith.cmpi eq, %30, %b0 : !bits
  %32 = arith.cmpi eq, %a, %infinite : !bits
  %unchanged = arith.ori %31, %32 : i1
  // return a if unchanged else (finite if ult(a, infinite) else quiet_nan)
  %33 = arith.cmpi ult, %a, %infinite : !bits
  %34 = arith.select %33, %finite, %quiet_nan : !bits
  %35 = arith.select %unchanged, %a, %34 : !bits
  return %35 : !bits
}
