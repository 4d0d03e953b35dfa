// The quick ways to a quotient or a square root of f64. See `divide.mlir`.

// An estimate of a / b with 42 good bits, the step from it, and whether b is in the range for that.
//
// Vulkan promises no more of an f64 division than of an f32 one, which is far quicker. One round of Newton's method
// doubles the bits of its reciprocal.
func.func private @estimate_quotient(%a: f64, %b: f64) -> (f64, f64, i1) {
  %single_one = arith.constant 1.0 : f32
  %one = arith.constant 1.0 : f64
  %least = arith.constant 0x01000000 : f32 // 2^-125
  %single = arith.truncf %b fastmath<reassoc,contract> : f64 to f32
  %0 = arith.divf %single_one, %single fastmath<afn> : f32
  %rough = arith.extf %0 : f32 to f64
  // inverse = mad(rough, mad(-b, rough, 1.0), rough)
  %minus_b = arith.negf %b : f64
  %1 = math.fma %minus_b, %rough, %one fastmath<contract> : f64
  %inverse = math.fma %rough, %1, %rough fastmath<contract> : f64
  %estimate = arith.mulf %a, %inverse : f64
  %residue = math.fma %minus_b, %estimate, %a fastmath<contract> : f64
  %step = arith.mulf %residue, %inverse : f64
  %in_range = func.call @is_moderate(%single, %least) : (f32, f32) -> i1
  return %estimate, %step, %in_range : f64, f64, i1
}

// Within 1.5 ulp even if no multiply-add is fused, for a divisor of magnitude 2^-125 to 2^125.
func.func private @moderate_quotient(%a: f64, %b: f64) -> f64 {
  %estimate, %step, %in_range = func.call @estimate_quotient(%a, %b) : (f64, f64) -> (f64, f64, i1)
  %0 = arith.addf %estimate, %step : f64
  return %0 : f64
}

func.func private @quick_divide_double(%a: f64, %b: f64) -> (f64, i1) {
  %magnitude = arith.constant #magnitude
  %b0 = arith.constant 0 : i64
  %b32 = arith.constant 32 : i64
  // The high words of 2^-767, and of the way from there to 2^769. Most GPUs compare integers sooner than doubles.
  %tiny = arith.constant 0x10000000 : i32
  %span = arith.constant 0x60000000 : i32
  %estimate, %step, %in_range = func.call @estimate_quotient(%a, %b) : (f64, f64) -> (f64, f64, i1)
  %rounded, %agree = func.call @take_step(%estimate, %step) : (f64, f64) -> (i64, i1)
  %quotient = func.call @signed_quotient(%rounded, %a, %b) : (i64, f64, f64) -> f64
  %0 = arith.bitcast %a : f64 to i64
  %size = arith.andi %0, %magnitude : i64
  // safe = in_range and (size == 0 or ult(i32(size >> 32) - tiny, span))
  %1 = arith.cmpi eq, %size, %b0 : i64
  %2 = arith.shrui %size, %b32 : i64
  %3 = arith.trunci %2 : i64 to i32
  %4 = arith.subi %3, %tiny : i32
  %5 = arith.cmpi ult, %4, %span : i32
  %6 = arith.ori %1, %5 : i1
  %safe = arith.andi %in_range, %6 : i1
  %found = arith.andi %agree, %safe : i1
  return %quotient, %found : f64, i1
}

// One round of Goldschmidt's method doubles the bits of both the root and its reciprocal.
func.func private @quick_sqrt_double(%x: f64) -> (f64, i1) {
  %half = arith.constant 0.5 : f64
  %single = arith.truncf %x fastmath<reassoc,contract> : f64 to f32
  %0 = math.rsqrt %single : f32
  %inverse = arith.extf %0 : f32 to f64
  %rough_root = arith.mulf %x, %inverse : f64
  %rough_slope = arith.mulf %inverse, %half : f64
  %1 = arith.negf %rough_root : f64
  %error = math.fma %1, %rough_slope, %half fastmath<contract> : f64
  %estimate = math.fma %rough_root, %error, %rough_root fastmath<contract> : f64
  %slope = math.fma %rough_slope, %error, %rough_slope fastmath<contract> : f64
  %root, %found = func.call @finish_root(%x, %single, %estimate, %slope) : (f64, f32, f64, f64) -> (f64, i1)
  return %root, %found : f64, i1
}
