// What the routines need to know of f16. Only those that work on bits are used with it.

!float = f16
!bits = i16

// The layout.
#sign = 0x8000 : !bits
#magnitude = 0x7FFF : !bits
#fraction = 0x03FF : !bits
#implicit = 0x0400 : !bits // the bit above the fraction
#infinite = 0x7C00 : !bits
#quiet_nan = 0x7E00 : !bits
#one_bits = 0x3C00 : !bits
#fraction_width = 10 : !bits
#top = 15 : !bits // the place of the sign
#guard_width = 4 : !bits // the bits below the fraction before rounding
#under_half = 0x0007 : !bits // just under half a unit, in those bits
#width = 16 : i32
#exponent_width = 5 : i32
#bias = 15 : i32
#infinite_exponent = 31 : i32
#missing_width = 48 : i64 // 64 less the width
