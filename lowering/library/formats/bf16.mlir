// What the routines need to know of bf16. Only those that work on bits are used with it.

!float = bf16
!bits = i16

// The layout.
#sign = 0x8000 : !bits
#magnitude = 0x7FFF : !bits
#fraction = 0x007F : !bits
#implicit = 0x0080 : !bits // the bit above the fraction
#infinite = 0x7F80 : !bits
#quiet_nan = 0x7FC0 : !bits
#one_bits = 0x3F80 : !bits
#fraction_width = 7 : !bits
#top = 15 : !bits // the place of the sign
#guard_width = 7 : !bits // the bits below the fraction before rounding
#under_half = 0x003F : !bits // just under half a unit, in those bits
#width = 16 : i32
#exponent_width = 8 : i32
#bias = 127 : i32
#infinite_exponent = 255 : i32
#missing_width = 48 : i64 // 64 less the width
