// A thread carries 512 floats round a loop, which is twice as many as it can have registers. They are in several
// vectors, since one that large would be kept in an array.
func.func @spills(%rows: memref<64x8x64xf32>, %rounds: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  %c7 = arith.constant 7 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %row0 = vector.load %rows[%i, %c0, %c0] : memref<64x8x64xf32>, vector<64xf32>
    %row1 = vector.load %rows[%i, %c1, %c0] : memref<64x8x64xf32>, vector<64xf32>
    %row2 = vector.load %rows[%i, %c2, %c0] : memref<64x8x64xf32>, vector<64xf32>
    %row3 = vector.load %rows[%i, %c3, %c0] : memref<64x8x64xf32>, vector<64xf32>
    %row4 = vector.load %rows[%i, %c4, %c0] : memref<64x8x64xf32>, vector<64xf32>
    %row5 = vector.load %rows[%i, %c5, %c0] : memref<64x8x64xf32>, vector<64xf32>
    %row6 = vector.load %rows[%i, %c6, %c0] : memref<64x8x64xf32>, vector<64xf32>
    %row7 = vector.load %rows[%i, %c7, %c0] : memref<64x8x64xf32>, vector<64xf32>
    %power:8 = scf.for %round = %c0 to %rounds step %c1
        iter_args(%a0 = %row0, %a1 = %row1, %a2 = %row2, %a3 = %row3, %a4 = %row4, %a5 = %row5, %a6 = %row6, %a7 = %row7)
        -> (vector<64xf32>, vector<64xf32>, vector<64xf32>, vector<64xf32>, vector<64xf32>, vector<64xf32>, vector<64xf32>, vector<64xf32>) {
      %b0 = arith.mulf %a0, %a0 : vector<64xf32>
      %b1 = arith.mulf %a1, %a1 : vector<64xf32>
      %b2 = arith.mulf %a2, %a2 : vector<64xf32>
      %b3 = arith.mulf %a3, %a3 : vector<64xf32>
      %b4 = arith.mulf %a4, %a4 : vector<64xf32>
      %b5 = arith.mulf %a5, %a5 : vector<64xf32>
      %b6 = arith.mulf %a6, %a6 : vector<64xf32>
      %b7 = arith.mulf %a7, %a7 : vector<64xf32>
      scf.yield %b0, %b1, %b2, %b3, %b4, %b5, %b6, %b7
        : vector<64xf32>, vector<64xf32>, vector<64xf32>, vector<64xf32>, vector<64xf32>, vector<64xf32>, vector<64xf32>, vector<64xf32>
    }
    vector.store %power#0, %rows[%i, %c0, %c0] : memref<64x8x64xf32>, vector<64xf32>
    vector.store %power#1, %rows[%i, %c1, %c0] : memref<64x8x64xf32>, vector<64xf32>
    vector.store %power#2, %rows[%i, %c2, %c0] : memref<64x8x64xf32>, vector<64xf32>
    vector.store %power#3, %rows[%i, %c3, %c0] : memref<64x8x64xf32>, vector<64xf32>
    vector.store %power#4, %rows[%i, %c4, %c0] : memref<64x8x64xf32>, vector<64xf32>
    vector.store %power#5, %rows[%i, %c5, %c0] : memref<64x8x64xf32>, vector<64xf32>
    vector.store %power#6, %rows[%i, %c6, %c0] : memref<64x8x64xf32>, vector<64xf32>
    vector.store %power#7, %rows[%i, %c7, %c0] : memref<64x8x64xf32>, vector<64xf32>
    gpu.terminator
  }
  return
}
