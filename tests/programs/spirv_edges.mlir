// What naga or a driver would change in silence: signedness, NaNs, the order of float operations and of a loop's updates.
memref.global "private" constant @table : memref<4xf32> = dense<[1.5, 0x7F800000, 0xFF800000, -0.0]>
memref.global "private" @inputs : memref<6xf32> = dense<[1.0, 1.0e10, 0x7FC00000, 0x7F800000, -7.5, 2.0]>
memref.global "private" @integers : memref<4xi32> = dense<[-7, 3, 2000000001, 10]>
memref.global "private" @extremes : memref<4xi32> = dense<[5, 5, 5, 5]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c8 = arith.constant 8 : index
  %floats = memref.get_global @inputs : memref<6xf32>
  %ints = memref.get_global @integers : memref<4xi32>
  %extremes = memref.get_global @extremes : memref<4xi32>
  %f = memref.alloc() : memref<8xf32>
  %i = memref.alloc() : memref<8xi32>
  %flags = memref.alloc() : memref<3xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %one = memref.load %floats[%c0] : memref<6xf32>
    %large = memref.load %floats[%c1] : memref<6xf32>
    %nan = memref.load %floats[%c2] : memref<6xf32>
    %infinity = memref.load %floats[%c3] : memref<6xf32>
    %negative = memref.load %floats[%c4] : memref<6xf32>
    %two = memref.load %floats[%c5] : memref<6xf32>
    %minus_seven = memref.load %ints[%c0] : memref<4xi32>
    %three = memref.load %ints[%c1] : memref<4xi32>
    %huge = memref.load %ints[%c2] : memref<4xi32>
    %ten = memref.load %ints[%c3] : memref<4xi32>
    %zero = arith.constant 0.0 : f32
    %i0 = arith.constant 0 : i32
    %i1 = arith.constant 1 : i32
    %sum = arith.addf %one, %large : f32
    %lost = arith.subf %sum, %large : f32
    %times_zero = arith.mulf %infinity, %zero : f32
    %is_nan = arith.cmpf uno, %times_zero, %times_zero : f32
    %was_nan = arith.uitofp %is_nan : i1 to f32
    %signed = arith.sitofp %minus_seven : i32 to f32
    %cut = math.trunc %negative : f32
    %table = memref.get_global @table : memref<4xf32>
    %place = arith.index_cast %three : i32 to index
    %before = arith.subi %place, %c1 : index
    %last = memref.load %table[%place] : memref<4xf32>
    %other = memref.load %table[%before] : memref<4xf32>
    %endless = arith.constant 0x7F800000 : f32
    %greater = arith.maximumf %two, %endless : f32
    %less = arith.minnumf %nan, %two : f32
    %fs = vector.from_elements %lost, %was_nan, %signed, %cut, %last, %other, %greater, %less : vector<8xf32>
    vector.store %fs, %f[%c0] : memref<8xf32>, vector<8xf32>

    %quotient = arith.divsi %minus_seven, %three : i32
    %remainder = arith.remsi %minus_seven, %three : i32
    %exact = arith.remsi %huge, %minus_seven : i32
    %shifted = arith.shrsi %minus_seven, %i1 : i32
    %least = arith.minsi %minus_seven, %three : i32
    %whole = arith.fptosi %negative : f32 to i32
    %fibonacci:2 = scf.for %round = %i0 to %ten step %i1 iter_args(%a = %i0, %b = %i1) -> (i32, i32) : i32 {
      %c = arith.addi %a, %b : i32
      scf.yield %b, %c : i32, i32
    }
    %square = scf.while (%n = %i1) : (i32) -> i32 {
      %product = arith.muli %n, %n : i32
      %small = arith.cmpi slt, %product, %ten : i32
      scf.condition(%small) %product : i32
    } do {
    ^bb0(%product: i32):
      %next = arith.addi %product, %i1 : i32
      scf.yield %next : i32
    }
    %is = vector.from_elements %quotient, %remainder, %exact, %shifted, %least, %whole, %fibonacci#0, %square : vector<8xi32>
    vector.store %is, %i[%c0] : memref<8xi32>, vector<8xi32>

    // Each comparison of a NaN, a smaller and an equal number with 2, as one bit.
    scf.for %case = %c0 to %c3 step %c1 {
      %is_first = arith.cmpi eq, %case, %c0 : index
      %is_second = arith.cmpi eq, %case, %c1 : index
      %number = arith.select %is_second, %one, %two : f32
      %x = arith.select %is_first, %nan, %number : f32
      %oeq_ = arith.cmpf oeq, %x, %two : f32
      %ogt_ = arith.cmpf ogt, %x, %two : f32
      %oge_ = arith.cmpf oge, %x, %two : f32
      %olt_ = arith.cmpf olt, %x, %two : f32
      %ole_ = arith.cmpf ole, %x, %two : f32
      %one_ = arith.cmpf one, %x, %two : f32
      %ord_ = arith.cmpf ord, %x, %two : f32
      %ueq_ = arith.cmpf ueq, %x, %two : f32
      %ugt_ = arith.cmpf ugt, %x, %two : f32
      %uge_ = arith.cmpf uge, %x, %two : f32
      %ult_ = arith.cmpf ult, %x, %two : f32
      %ule_ = arith.cmpf ule, %x, %two : f32
      %une_ = arith.cmpf une, %x, %two : f32
      %uno_ = arith.cmpf uno, %x, %two : f32
      %answers = vector.from_elements %oeq_, %ogt_, %oge_, %olt_, %ole_, %one_, %ord_,
          %ueq_, %ugt_, %uge_, %ult_, %ule_, %une_, %uno_ : vector<14xi1>
      %weights = arith.constant dense<[1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192]> : vector<14xi32>
      %none = arith.constant dense<0> : vector<14xi32>
      %bits = arith.select %answers, %weights, %none : vector<14xi1>, vector<14xi32>
      %all = vector.reduction <add>, %bits : vector<14xi32> into i32
      memref.store %all, %flags[%case] : memref<3xi32>
    }
    gpu.terminator
  }

  // Signed and unsigned atomics on one buffer.
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c3, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %place = gpu.global_id x
    %id = arith.index_cast %place : index to i32
    %middle = arith.constant 9 : i32
    %x = arith.subi %id, %middle : i32
    %0 = memref.atomic_rmw mins %x, %extremes[%c0] : (i32, memref<4xi32>) -> i32
    %1 = memref.atomic_rmw maxs %x, %extremes[%c1] : (i32, memref<4xi32>) -> i32
    %2 = memref.atomic_rmw minu %x, %extremes[%c2] : (i32, memref<4xi32>) -> i32
    %3 = memref.atomic_rmw maxu %x, %extremes[%c3] : (i32, memref<4xi32>) -> i32
    gpu.terminator
  }

  %all_f = vector.load %f[%c0] : memref<8xf32>, vector<8xf32>
  vector.print %all_f : vector<8xf32>
  %all_i = vector.load %i[%c0] : memref<8xi32>, vector<8xi32>
  vector.print %all_i : vector<8xi32>
  %all_flags = vector.load %flags[%c0] : memref<3xi32>, vector<3xi32>
  vector.print %all_flags : vector<3xi32>
  %all_extremes = vector.load %extremes[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %all_extremes : vector<4xi32>
  return
}
