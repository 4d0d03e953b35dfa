// Shuffles of width 32, rotates, broadcasts and clustered reductions, also in branches and loops that only some threads take, on a block of 80.

// The sum of a subgroup's values, in its first lane.
func.func private @shuffle_sum(%value: i64) -> i64 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c16 = arith.constant 16 : i32
  %width = arith.constant 32 : i32
  %sum, %last = scf.while (%so_far = %value, %offset = %c16) : (i64, i32) -> (i64, i32) {
    %more = arith.cmpi ne, %offset, %c0 : i32
    scf.condition(%more) %so_far, %offset : i64, i32
  } do {
  ^bb0(%so_far: i64, %offset: i32):
    %other, %valid = gpu.shuffle down %so_far, %offset, %width : i64
    %both = arith.addi %so_far, %other : i64
    %next = arith.select %valid, %both, %so_far : i64
    %half = arith.shrui %offset, %c1 : i32
    scf.yield %next, %half : i64, i32
  }
  return %sum : i64
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  %c80 = arith.constant 80 : index
  %out = memref.alloc() : memref<6x80xi64>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %y, %z) in (%sx = %c80, %sy = %c1, %sz = %c1) {
    %none = arith.constant -1 : i64
    %shift = arith.constant 31 : i64
    %lane = gpu.lane_id
    %subgroup = gpu.subgroup_id : index
    %id = arith.index_cast %t : index to i64
    %square = arith.muli %id, %id : i64

    // Only the second subgroup sums.
    %second = arith.cmpi eq, %subgroup, %c1 : index
    %sum = scf.if %second -> i64 {
      %large = arith.shli %id, %shift : i64
      %s = func.call @shuffle_sum(%large) : (i64) -> i64
      scf.yield %s : i64
    } else {
      scf.yield %none : i64
    }
    memref.store %sum, %out[%c0, %t] : memref<6x80xi64>

    // Lanes leave the loop at different times, and each round reduces over those still in it.
    %rounds = arith.remui %t, %c5 : index
    %total = scf.for %round = %c0 to %rounds step %c1 iter_args(%so_far = %id) -> i64 {
      %round_sum = gpu.subgroup_reduce add %square : (i64) -> i64
      %next = arith.addi %so_far, %round_sum : i64
      scf.yield %next : i64
    }
    memref.store %total, %out[%c1, %t] : memref<6x80xi64>

    %late = arith.cmpi ugt, %lane, %c6 : index
    %first = scf.if %late -> i64 {
      %b = gpu.subgroup_broadcast %square, first_active_lane : i64
      scf.yield %b : i64
    } else {
      %most = gpu.subgroup_reduce maxsi %id : (i64) -> i64
      scf.yield %most : i64
    }
    memref.store %first, %out[%c2, %t] : memref<6x80xi64>

    %clustered = gpu.subgroup_reduce add %square cluster(size = 4, stride = 2) : (i64) -> i64
    memref.store %clustered, %out[%c3, %t] : memref<6x80xi64>

    %float = arith.sitofp %id : i64 to f32
    %rotated, %valid = gpu.rotate %float, 3, 16 : f32
    %whole = arith.fptosi %rotated : f32 to i64
    %kept = arith.select %valid, %whole, %none : i64
    memref.store %kept, %out[%c4, %t] : memref<6x80xi64>

    %nine = arith.constant 9 : i32
    %pair = vector.from_elements %id, %square : vector<2xi64>
    %ninth = gpu.subgroup_broadcast %pair, specific_lane %nine : vector<2xi64>
    %added = vector.reduction <add>, %ninth : vector<2xi64> into i64
    memref.store %added, %out[%c5, %t] : memref<6x80xi64>
    gpu.terminator
  }
  scf.for %row = %c0 to %c6 step %c1 {
    %values = vector.load %out[%row, %c0] : memref<6x80xi64>, vector<80xi64>
    vector.print %values : vector<80xi64>
  }
  return
}
