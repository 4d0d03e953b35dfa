// What the routines need to know of f32.

!float = f32
!bits = i32

// The layout.
#sign = 0x80000000 : !bits
#magnitude = 0x7FFFFFFF : !bits
#fraction = 0x007FFFFF : !bits
#implicit = 0x00800000 : !bits // the bit above the fraction
#infinite = 0x7F800000 : !bits
#quiet_nan = 0x7FC00000 : !bits
#one_bits = 0x3F800000 : !bits
#fraction_width = 23 : !bits
#top = 31 : !bits // the place of the sign
#guard_width = 7 : !bits // the bits below the fraction before rounding
#under_half = 0x0000003F : !bits // just under half a unit, in those bits
#width = 32 : i32
#exponent_width = 8 : i32
#bias = 127 : i32
#infinite_exponent = 255 : i32
#missing_width = 32 : i64 // 64 less the width

// Special values.
#inf = 0x7F800000 : !float
#nan = 0x7FC00000 : !float
#head_mask = 0xFFFFF000 : !bits // keeps at most half of the precision
#precision = 24 : i32
#subnormal_exponent = -149 : i32 // of the least subnormal
#huge = 1.0633824e+37 : !float // a sum or a divisor must stay below 16 times this
#lossless = 16384.0 : !float // from here on, 1 is lost beside the square

// 1 -+ 2^-20, which is twice the greatest error of a step towards a quotient or a root.
#shorter = 0x3F7FFFF0 : !float
#longer = 0x3F800008 : !float

// A head is short, so that its products with small integers are exact. The tail is the rest of the constant.
#ln2 = 0.6931472 : !float
#ln2_head = 0.69314575 : !float
#ln2_tail = 1.4286068e-06 : !float
#log2e = 1.442695 : !float
#log10e = 0.4342945 : !float
#log10e_head = 0.43432617 : !float
#log10e_tail = -3.168997e-05 : !float
#quarter_pi_head = 0.785398 : !float
#quarter_pi_tail = 1.5695824e-07 : !float

// Arguments past which the result no longer changes.
#exp_limit = 110.0 : !float
#exp2_limit = 160.0 : !float
#erfc_limit = 10.375 : !float
#pow_limit = 2.1474836e+09 : !float // for the exponent

// Polynomials list the constant term first. Each interpolates its function at Chebyshev nodes.
//
// (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2.
#exp_series = array<f32: 0.5, 0.16666576, 0.041666556, 0.008363195, 0.0013926204>

// (2 atanh(s) - 2s) / s^3 in s^2, for |s| <= 0.172, and more closely for |s| <= 0.044.
#log_series = array<f32: 0.66666687, 0.39988777, 0.29580045>
#fine_log_series = array<f32: 0.6666667, 0.39999953, 0.28636077>
#sqrt_half = 0x3F3504F3 : !bits

// ln(j / 8) for j from 6 to 11.
#log_heads = array<f32: -0.2876892, -0.13354492, 0.0, 0.11779785, 0.22314453, 0.31845093>
#log_tails = array<f32: 7.1365325e-06, 1.352925e-05, 0.0, -1.4815906e-05, -9.799357e-07, 2.8033842e-06>

// cbrt(1 + f) to half the precision, for 1 + f from sqrt(1/2) to sqrt(2), and the cube roots of 1, 2 and 4.
#cbrt_series = array<f32: 1.0000069, 0.33324322, -0.1117297, 0.06534528, -0.036000192>
#cube_roots = array<f32: 1.0, 1.2599211, 1.587401>

// (sin(r) - r) / r^3 and (cos(r) - 1) / r^2 in r^2, for |r| <= 0.79.
#sin_series = array<f32: -0.16666664, 0.008332735, -1.9584932e-04>
#cos_series = array<f32: -0.5, 0.04166665, -0.0013887559, 2.4459843e-05>

// pi / 2 in four parts, for angles below `small_angle`.
#small_angle = 256.0 : !float
#two_over_pi = 0.63661975 : !float
#half_pi_1 = 1.5708008 : !float
#half_pi_2 = -4.4703484e-06 : !float
#half_pi_3 = 1.589342e-08 : !float
#half_pi_4 = -1.6513996e-13 : !float

// The bits of 2 / pi after a word of zeros, and those of pi / 4.
#two_over_pi_words = array<i32:
  0x00000000, 0xA2F9836E, 0x4E441529, 0xFC2757D1,
  0xF534DDC0, 0xDB629599, 0x3C439041, 0xFE5163AB>
#quarter_pi_bits = 0xC90FDAA2 : !bits

// (atan(t) - t) / t^3 in t^2, for |t| <= 1/2.
#atan_series = array<f32: -0.33333334, 0.19999875, -0.142798, 0.110068806, -0.08235506, 0.04225686>

// erf(x) / x - 1 in x^2, for |x| <= 1.
#erf_series = array<f32:
  0.12837917, -0.37612626, 0.11283594, -0.026854211,
  0.0051890872, -8.0168643e-04, 7.875875e-05>

// (1 + 2x) e^(x^2) erfc(x) - 1 in (x - 3) / (x + 3), for x from 1/2 to `erfc_limit`.
#erfc_series = array<f32:
  0.25300807, -0.13562106, -0.04756219, 0.12964277,
  -0.11927575, 0.068335876, -0.02375264, 0.0024027678,
  0.0018176236, -5.4967095e-04>
