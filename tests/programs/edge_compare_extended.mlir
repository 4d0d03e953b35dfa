// Sign-extended integers compared with constants, negated and converted to floats; lavapipe miscompiles the plain SPIR-V for this.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %out = memref.alloc() : memref<3x8xi64>
  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    %step = arith.constant 50 : i8
    %bound = arith.constant -50 : i64
    %number = arith.index_cast %i : index to i8
    %byte = arith.muli %number, %step : i8
    %wide = arith.extsi %byte : i8 to i64
    %below = arith.cmpi slt, %wide, %bound : i64
    %flag = arith.extui %below : i1 to i64
    memref.store %flag, %out[%c0, %i] : memref<3x8xi64>
    %size = math.absi %wide : i64
    memref.store %size, %out[%c1, %i] : memref<3x8xi64>
    %float = arith.sitofp %byte : i8 to bf16
    %back = arith.fptosi %float : bf16 to i64
    memref.store %back, %out[%c2, %i] : memref<3x8xi64>
  }
  scf.for %row = %c0 to %c3 step %c1 {
    %values = vector.load %out[%row, %c0] : memref<3x8xi64>, vector<8xi64>
    vector.print %values : vector<8xi64>
  }
  return
}
