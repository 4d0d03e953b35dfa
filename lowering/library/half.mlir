// Conversions between f32 and the 16-bit formats, which are passed in the low half of an i32.

func.func private @half_to_single(%x: i32) -> f32 {
  %c0x7FFF = arith.constant 0x7FFF : i32
  %c13 = arith.constant 13 : i32
  %c0x7C00 = arith.constant 0x7C00 : i32
  %c0x70000000 = arith.constant 0x70000000 : i32
  %c0x38000000 = arith.constant 0x38000000 : i32
  %f5.9604644775390625em08 = arith.constant 5.960464477539063e-08 : f32
  %c16 = arith.constant 16 : i32
  %c0x0400 = arith.constant 0x0400 : i32
  %size = arith.andi %x, %c0x7FFF : i32
  // rebiased = (size << 13) + (0x70000000 if uge(size, 0x7C00) else 0x38000000)
  %0 = arith.shli %size, %c13 : i32
  %1 = arith.cmpi uge, %size, %c0x7C00 : i32
  %2 = arith.select %1, %c0x70000000, %c0x38000000 : i32
  %rebiased = arith.addi %0, %2 : i32
  // subnormal = bitcast(sitofp(size, f32) * 5.9604644775390625e-08)
  %3 = arith.sitofp %size : i32 to f32
  %4 = arith.mulf %3, %f5.9604644775390625em08 : f32
  %subnormal = arith.bitcast %4 : f32 to i32
  // return bitcast((x ^ size) << 16 | (subnormal if ult(size, 0x0400) else rebiased))
  %5 = arith.xori %x, %size : i32
  %6 = arith.shli %5, %c16 : i32
  %7 = arith.cmpi ult, %size, %c0x0400 : i32
  %8 = arith.select %7, %subnormal, %rebiased : i32
  %9 = arith.ori %6, %8 : i32
  %10 = arith.bitcast %9 : i32 to f32
  return %10 : f32
}

// Rounds to nearest, ties to even.
func.func private @single_to_half(%x: i32) -> i32 {
  %c0x7FFFFFFF = arith.constant 0x7FFFFFFF : i32
  %c0x37FFF001 = arith.constant 0x37FFF001 : i32
  %c13 = arith.constant 13 : i32
  %c1 = arith.constant 1 : i32
  %c0x7C00 = arith.constant 0x7C00 : i32
  %half = arith.constant 0.5 : f32
  %c0x3F000000 = arith.constant 0x3F000000 : i32
  %c0x38800000 = arith.constant 0x38800000 : i32
  %c16 = arith.constant 16 : i32
  %c0x7F800000 = arith.constant 0x7F800000 : i32
  %c0x7E00 = arith.constant 0x7E00 : i32
  %size = arith.andi %x, %c0x7FFFFFFF : i32
  // normal = minui(size - 0x37FFF001 + (size >> 13 & 1) >> 13, 0x7C00)
  %0 = arith.subi %size, %c0x37FFF001 : i32
  %1 = arith.shrui %size, %c13 : i32
  %2 = arith.andi %1, %c1 : i32
  %3 = arith.addi %0, %2 : i32
  %4 = arith.shrui %3, %c13 : i32
  %normal = arith.minui %4, %c0x7C00 : i32
  // Beside 1/2, the last place of an f32 is that of a subnormal f16, so the sum does the rounding.
  // subnormal = bitcast(bitcast(size) + 0.5) - 0x3F000000
  %5 = arith.bitcast %size : i32 to f32
  %6 = arith.addf %5, %half : f32
  %7 = arith.bitcast %6 : f32 to i32
  %subnormal = arith.subi %7, %c0x3F000000 : i32
  %8 = arith.cmpi ult, %size, %c0x38800000 : i32
  %finite = arith.select %8, %subnormal, %normal : i32
  // return (x ^ size) >> 16 | (0x7E00 if ugt(size, 0x7F800000) else finite)
  %9 = arith.xori %x, %size : i32
  %10 = arith.shrui %9, %c16 : i32
  %11 = arith.cmpi ugt, %size, %c0x7F800000 : i32
  %12 = arith.select %11, %c0x7E00, %finite : i32
  %13 = arith.ori %10, %12 : i32
  return %13 : i32
}

// To bf16, rounding in the same way.
func.func private @single_to_brain(%x: i32) -> i32 {
  %c0x7FFF = arith.constant 0x7FFF : i32
  %c16 = arith.constant 16 : i32
  %c1 = arith.constant 1 : i32
  %c0x7FFFFFFF = arith.constant 0x7FFFFFFF : i32
  %c0x7F800000 = arith.constant 0x7F800000 : i32
  %c0x7FC0 = arith.constant 0x7FC0 : i32
  // rounded = x + 0x7FFF + (x >> 16 & 1) >> 16
  %0 = arith.addi %x, %c0x7FFF : i32
  %1 = arith.shrui %x, %c16 : i32
  %2 = arith.andi %1, %c1 : i32
  %3 = arith.addi %0, %2 : i32
  %rounded = arith.shrui %3, %c16 : i32
  // return 0x7FC0 if ugt(x & 0x7FFFFFFF, 0x7F800000) else rounded
  %4 = arith.andi %x, %c0x7FFFFFFF : i32
  %5 = arith.cmpi ugt, %4, %c0x7F800000 : i32
  %6 = arith.select %5, %c0x7FC0, %rounded : i32
  return %6 : i32
}
