// A number that passes through f32 loses digits, though a driver may like to drop both conversions.
memref.global @doubles : memref<2xf64> = dense<[0.1, 0.2]>
memref.global @whole : memref<1xi32> = dense<16777217>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %doubles = memref.get_global @doubles : memref<2xf64>
  %whole = memref.get_global @whole : memref<1xi32>
  %singles = memref.alloc() : memref<1xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %x = memref.load %doubles[%c0] : memref<2xf64>
    %single_x = arith.truncf %x : f64 to f32
    %x_again = arith.extf %single_x : f32 to f64
    memref.store %x_again, %doubles[%c0] : memref<2xf64>

    %y = memref.load %doubles[%c1] : memref<2xf64>
    %single_y = arith.truncf %y : f64 to f32
    memref.store %single_y, %singles[%c0] : memref<1xf32>
    %stored_y = memref.load %singles[%c0] : memref<1xf32>
    %y_again = arith.extf %stored_y : f32 to f64
    memref.store %y_again, %doubles[%c1] : memref<2xf64>

    %n = memref.load %whole[%c0] : memref<1xi32>
    %single_n = arith.sitofp %n : i32 to f32
    %n_again = arith.fptosi %single_n : f32 to i32
    memref.store %n_again, %whole[%c0] : memref<1xi32>
    gpu.terminator
  }
  scf.for %i = %c0 to %c2 step %c1 {
    %again = memref.load %doubles[%i] : memref<2xf64>
    %bits = arith.bitcast %again : f64 to i64
    vector.print %bits : i64
  }
  %n_again = memref.load %whole[%c0] : memref<1xi32>
  vector.print %n_again : i32
  memref.dealloc %singles : memref<1xf32>
  return
}
