// A thread carries 512 floats round a loop, which is twice as many as it can have registers.
func.func @spills(%rows: memref<64x512xf32>, %rounds: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %row = vector.load %rows[%i, %c0] : memref<64x512xf32>, vector<512xf32>
    %power = scf.for %round = %c0 to %rounds step %c1 iter_args(%before = %row) -> vector<512xf32> {
      %square = arith.mulf %before, %before : vector<512xf32>
      scf.yield %square : vector<512xf32>
    }
    vector.store %power, %rows[%i, %c0] : memref<64x512xf32>, vector<512xf32>
    gpu.terminator
  }
  return
}
