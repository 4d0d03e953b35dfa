// Subgroup reductions and narrow shuffles whose outcomes don't depend on the subgroup size, so a device's own subgroups serve.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c44 = arith.constant 44 : index
  %out = memref.alloc() : memref<4x44xi64>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %y, %z) in (%sx = %c44, %sy = %c1, %sz = %c1) {
    %zero = arith.constant 0 : i64
    %factor = arith.constant 0xfedcba987 : i64
    %lane = gpu.lane_id
    %id = arith.index_cast %t : index to i64
    %value = arith.muli %id, %factor : i64

    // Each subgroup's first lane passes on its sum.
    %leads = arith.cmpi eq, %lane, %c0 : index
    %partial = gpu.subgroup_reduce add %value uniform : (i64) -> i64
    %once = arith.select %leads, %partial, %zero : i64
    %sum = gpu.all_reduce add %once uniform {} : (i64) -> i64
    memref.store %sum, %out[%c0, %t] : memref<4x44xi64>

    %byte = arith.trunci %value : i64 to i8
    %least_here = gpu.subgroup_reduce minsi %byte uniform : (i8) -> i8
    %least = gpu.all_reduce minsi %least_here uniform {} : (i8) -> i8
    %wide = arith.extsi %least : i8 to i64
    memref.store %wide, %out[%c1, %t] : memref<4x44xi64>

    %quad = gpu.subgroup_reduce mul %value uniform cluster(size = 4) : (i64) -> i64
    memref.store %quad, %out[%c2, %t] : memref<4x44xi64>

    %one = arith.constant 1 : i32
    %four = arith.constant 4 : i32
    %other, %valid = gpu.shuffle up %value, %one, %four : i64
    %in_width = arith.cmpi ult, %t, %c4 : index
    %counts = arith.andi %valid, %in_width : i1
    %kept = arith.select %counts, %other, %id : i64
    memref.store %kept, %out[%c3, %t] : memref<4x44xi64>
    gpu.terminator
  }
  scf.for %row = %c0 to %c4 step %c1 {
    %values = vector.load %out[%row, %c0] : memref<4x44xi64>, vector<44xi64>
    vector.print %values : vector<44xi64>
  }
  return
}
