// The quick ways to a correctly rounded quotient or square root, for a driver whose multiply-add is fused.
//
// The driver's estimate is improved to a value and a small step that would make it exact, were the step not a little
// off itself. If a slightly shorter step and a slightly longer one lead to the same float, that float is the answer
// (Ziv's rounding test). Each routine also tells whether that was so, with nothing near overflow or underflow.
// If not, the caller turns to integer arithmetic.

func.func private @take_step(%value: !float, %step: !float) -> (!bits, i1) {
  %shorter = arith.constant #shorter
  %longer = arith.constant #longer
  %0 = math.fma %step, %shorter, %value fastmath<contract> : !float
  %near = arith.bitcast %0 : !float to !bits
  %1 = math.fma %step, %longer, %value fastmath<contract> : !float
  %far = arith.bitcast %1 : !float to !bits
  %agree = arith.cmpi eq, %near, %far : !bits
  return %near, %agree : !bits, i1
}

// Whether least <= |x| <= 2^125.
func.func private @is_moderate(%x: f32, %least: f32) -> i1 {
  %greatest = arith.constant 0x7E000000 : f32
  %size = math.absf %x fastmath<nsz> : f32
  %0 = arith.cmpf oge, %size, %least : f32
  %1 = arith.cmpf ole, %size, %greatest : f32
  %2 = arith.andi %0, %1 : i1
  return %2 : i1
}

// A sum loses the sign of a zero, so the quotient's is put back.
func.func private @signed_quotient(%quotient: !bits, %a: !float, %b: !float) -> !float {
  %sign = arith.constant #sign
  // return bitcast(quotient | (bitcast(a) ^ bitcast(b)) & sign)
  %0 = arith.bitcast %a : !float to !bits
  %1 = arith.bitcast %b : !float to !bits
  %2 = arith.xori %0, %1 : !bits
  %3 = arith.andi %2, %sign : !bits
  %4 = arith.ori %quotient, %3 : !bits
  %5 = arith.bitcast %4 : !bits to !float
  return %5 : !float
}

func.func private @quick_divide_single(%a: f32, %b: f32) -> (f32, i1) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  // 2^-100. From there on, a residue or a step that underflows is too small to matter.
  %tiny = arith.constant 0x0D800000 : f32
  %inverse = arith.divf %one, %b fastmath<afn> : f32
  %estimate = arith.mulf %a, %inverse : f32
  // step = mad(-b, estimate, a) * inverse
  %0 = arith.negf %b : f32
  %residue = math.fma %0, %estimate, %a fastmath<contract> : f32
  %step = arith.mulf %residue, %inverse : f32
  %rounded, %agree = func.call @take_step(%estimate, %step) : (f32, f32) -> (i32, i1)
  %quotient = func.call @signed_quotient(%rounded, %a, %b) : (i32, f32, f32) -> f32
  // safe = is_moderate(b) and (a == 0.0 or absf(a) >= tiny and is_moderate(estimate))
  %1 = func.call @is_moderate(%b, %tiny) : (f32, f32) -> i1
  %2 = arith.cmpf oeq, %a, %zero : f32
  %3 = math.absf %a fastmath<nsz> : f32
  %4 = arith.cmpf oge, %3, %tiny : f32
  %5 = func.call @is_moderate(%estimate, %tiny) : (f32, f32) -> i1
  %6 = arith.andi %4, %5 : i1
  %7 = arith.ori %2, %6 : i1
  %safe = arith.andi %1, %7 : i1
  %found = arith.andi %agree, %safe : i1
  return %quotient, %found : f32, i1
}

// The step from an estimate of sqrt(x), given about half of its reciprocal. `single` is x as an f32.
func.func private @finish_root(%x: !float, %single: f32, %estimate: !float, %slope: !float) -> (!float, i1) {
  %zero = arith.constant 0.0 : !float
  %tiny = arith.constant 0x0D800000 : f32 // 2^-100
  %greatest = arith.constant 0x7E000000 : f32 // 2^125
  // step = mad(-estimate, estimate, x) * slope
  %0 = arith.negf %estimate : !float
  %residue = math.fma %0, %estimate, %x fastmath<contract> : !float
  %step = arith.mulf %residue, %slope : !float
  %rounded, %agree = func.call @take_step(%estimate, %step) : (!float, !float) -> (!bits, i1)
  // return x if x == 0.0 else rounded, x == 0.0 or agree and tiny <= single <= greatest
  %is_zero = arith.cmpf oeq, %x, %zero : !float
  %1 = arith.bitcast %rounded : !bits to !float
  %root = arith.select %is_zero, %x, %1 : !float
  %2 = arith.cmpf oge, %single, %tiny : f32
  %3 = arith.cmpf ole, %single, %greatest : f32
  %safe = arith.andi %2, %3 : i1
  %4 = arith.andi %agree, %safe : i1
  %found = arith.ori %is_zero, %4 : i1
  return %root, %found : !float, i1
}

func.func private @quick_sqrt_single(%x: f32) -> (f32, i1) {
  %half = arith.constant 0.5 : f32
  %inverse = math.rsqrt %x : f32
  %estimate = arith.mulf %x, %inverse : f32
  %slope = arith.mulf %inverse, %half : f32
  %root, %found = func.call @finish_root(%x, %x, %estimate, %slope) : (f32, f32, f32, f32) -> (f32, i1)
  return %root, %found : f32, i1
}
