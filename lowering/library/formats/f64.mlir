// What the routines need to know of f64.

!float = f64
!bits = i64

// The layout.
#sign = 0x8000000000000000 : !bits
#magnitude = 0x7FFFFFFFFFFFFFFF : !bits
#fraction = 0x000FFFFFFFFFFFFF : !bits
#implicit = 0x0010000000000000 : !bits // the bit above the fraction
#infinite = 0x7FF0000000000000 : !bits
#quiet_nan = 0x7FF8000000000000 : !bits
#one_bits = 0x3FF0000000000000 : !bits
#fraction_width = 52 : !bits
#top = 63 : !bits // the place of the sign
#guard_width = 10 : !bits // the bits below the fraction before rounding
#under_half = 0x00000000000001FF : !bits // just under half a unit, in those bits
#width = 64 : i32
#exponent_width = 11 : i32
#bias = 1023 : i32
#infinite_exponent = 2047 : i32
#missing_width = 0 : i64 // 64 less the width

// Special values.
#inf = 0x7FF0000000000000 : !float
#nan = 0x7FF8000000000000 : !float
#head_mask = 0xFFFFFFFFF8000000 : !bits // keeps at most half of the precision
#precision = 53 : i32
#subnormal_exponent = -1074 : i32 // of the least subnormal
#huge = 5.617791046444737e+306 : !float // a sum or a divisor must stay below 16 times this
#lossless = 5.36870912e+08 : !float // from here on, 1 is lost beside the square

// 1 -+ 2^-41, which is twice the greatest error of a step towards a quotient or a root.
#shorter = 0x3FEFFFFFFFFFF000 : !float
#longer = 0x3FF0000000000800 : !float

// A head is short, so that its products with small integers are exact. The tail is the rest of the constant.
#ln2 = 0.6931471805599453 : !float
#ln2_head = 0.6931471806019545 : !float
#ln2_tail = -4.2009150726810846e-11 : !float
#log2e = 1.4426950408889634 : !float
#log10e = 0.4342944819032518 : !float
#log10e_head = 0.4342944845557213 : !float
#log10e_tail = -2.6524694553078553e-09 : !float
#quarter_pi_head = 0.7853981633974483 : !float
#quarter_pi_tail = 3.061616997868383e-17 : !float

// Arguments past which the result no longer changes.
#exp_limit = 760.0 : !float
#exp2_limit = 1100.0 : !float
#erfc_limit = 27.5 : !float
#pow_limit = 9.223372036854776e+18 : !float // for the exponent

// Polynomials list the constant term first. Each interpolates its function at Chebyshev nodes.
//
// (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2.
#exp_series = array<f64:
  0.5000000000000001, 0.16666666666666669, 0.04166666666662404, 0.008333333333330055,
  0.0013888888917258759, 1.9841269863088255e-04, 2.4801521225986432e-05, 2.7557268406190795e-06,
  2.7620121717381933e-07, 2.51004110820149e-08>

// (2 atanh(s) - 2s) / s^3 in s^2, for |s| <= 0.172, and more closely for |s| <= 0.044.
#log_series = array<f64:
  0.666666666666667, 0.3999999999989945, 0.28571428626001427, 0.22222211130560726,
  0.18182889433757515, 0.15331711346672997, 0.14616576421644387>
#fine_log_series = array<f64:
  0.6666666666666666, 0.3999999999997881, 0.2857142865899237, 0.22222095629691785,
  0.1825648320998877>
#sqrt_half = 0x3FE6A09E667F3BCD : !bits

// ln(j / 8) for j from 6 to 11.
#log_heads = array<f64:
  -0.28768207249231637, -0.13353139255195856, 0.0, 0.11778303561732173,
  0.22314355126582086, 0.3184537310153246>
#log_tails = array<f64:
  4.053543780278539e-11, -7.25640622027401e-11, 0.0, 3.906172487875993e-11,
  4.838889490356316e-11, 1.0321002321991519e-10>

// cbrt(1 + f) to half the precision, for 1 + f from sqrt(1/2) to sqrt(2), and the cube roots of 1, 2 and 4.
#cbrt_series = array<f64:
  1.0000000000795655, 0.33333331849540204, -0.1111111271847841, 0.061730432099157795,
  -0.041153397137935484, 0.0301030091005261, -0.023363796376659484, 0.019995898585728547,
  -0.017988981745099504, 0.010090532253126514>
#cube_roots = array<f64: 1.0, 1.2599210498948732, 1.5874010519681996>

// (sin(r) - r) / r^3 and (cos(r) - 1) / r^2 in r^2, for |r| <= 0.79.
#sin_series = array<f64:
  -0.16666666666666666, 0.008333333333330806, -1.9841269836543094e-04, 2.755731599143529e-06,
  -2.505110882200661e-08, 1.5916480269048027e-10>
#cos_series = array<f64:
  -0.5, 0.04166666666666663, -0.0013888888888880287, 2.4801587293316418e-05,
  -2.7557315436140146e-07, 2.0875866221528716e-09, -1.1366796315958257e-11>

// pi / 2 in four parts, for angles below `small_angle`.
#small_angle = 1.048576e+06 : !float
#two_over_pi = 0.6366197723675814 : !float
#half_pi_1 = 1.5707963267341256 : !float
#half_pi_2 = 6.077105485502443e-11 : !float
#half_pi_3 = -4.9789962508669555e-17 : !float
#half_pi_4 = 3.5215598651832e-27 : !float

// The bits of 2 / pi after a word of zeros, and those of pi / 4.
#two_over_pi_words = array<i64:
  0x0000000000000000, 0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041,
  0xFE5163ABDEBBC561, 0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E,
  0xE88235F52EBB4484, 0xE99C7026B45F7E41, 0x3991D639835339F4, 0x9C845F8BBDF9283B,
  0x1FF897FFDE05980F, 0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7, 0x4F463F669E5FEA2D,
  0x7527BAC7EBE5F17B, 0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B6BAB>
#quarter_pi_bits = 0xC90FDAA22168C235 : !bits

// (atan(t) - t) / t^3 in t^2, for |t| <= 1/2.
#atan_series = array<f64:
  -0.33333333333333326, 0.199999999999916, -0.14285714284106285, 0.11111110990139533,
  -0.09090904370311348, 0.07692198451257941, -0.06665052856794013, 0.058664967492257074,
  -0.05157516225552972, 0.04283578705573422, -0.02895352123252625, 0.011152908092096216>

// erf(x) / x - 1 in x^2, for |x| <= 1.
#erf_series = array<f64:
  0.12837916709551256, -0.37612638903183543, 0.11283791670945006, -0.02686617064323777,
  0.0052239776071164225, -8.548325975389692e-04, 1.2055294904839707e-04, -1.492473690741966e-05,
  1.6447424703317362e-06, -1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10>

// (1 + 2x) e^(x^2) erfc(x) - 1 in (x - 3) / (x + 3), for x from 1/2 to `erfc_limit`.
#erfc_series = array<f64:
  0.25300805826972966, -0.13562110612458134, -0.0475622943534505, 0.12964515870278284,
  -0.11927366341532929, 0.06830802734309559, -0.02377051491791144, 0.0025293918322334256,
  0.0018886903450160539, -7.798324355084428e-04, -1.0515964069906031e-04, 1.251003468578827e-04,
  4.948402609450152e-06, -2.010435477261737e-05, -7.269216796933644e-07, 3.481443986513932e-06,
  3.4459772809061184e-07, -6.295479703033587e-07, -1.2148571959494376e-07, 1.1146614262877521e-07,
  2.2844239450311897e-08, -1.5297562848736167e-08>
