// Kernels print every kind of number, in the order of blocks and threads, between the lines that the host prints.
func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  vector.print str "before\n"
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %id = gpu.global_id x
    %number = arith.index_cast %id : index to i64
    %step = arith.constant -5000000000 : i64
    %wide = arith.muli %number, %step : i64
    %byte = arith.constant -3 : i8
    %odd = arith.trunci %number : i64 to i1
    %single = arith.sitofp %number : i64 to f32
    %half = arith.truncf %single : f32 to f16
    %exact = arith.extf %single : f32 to f64
    %tenth = arith.constant 0.1 : f64
    %double = arith.addf %exact, %tenth : f64
    gpu.printf "%ld: %lld %d %d", %id, %wide, %byte, %odd : index, i64, i8, i1
    gpu.printf " %.1f %g %.15f 100%%\n", %single, %half, %double : f32, f16, f64
    scf.if %odd {
      gpu.printf "odd\n"
    }
    gpu.terminator
  }
  vector.print str "after\n"
  return
}
