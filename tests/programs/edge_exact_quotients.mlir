// n / n is 1, and the root of n * n is n, though a GPU multiplies by a rough reciprocal. It counts those that are.

func.func @main() {
  %c1 = arith.constant 1 : index
  %c1001 = arith.constant 1001 : index
  %none = arith.constant 0 : i32
  %sizes = memref.alloc() : memref<1001xf64>
  scf.for %i = %c1 to %c1001 step %c1 {
    %whole = arith.index_cast %i : index to i32
    %size = arith.sitofp %whole : i32 to f64
    memref.store %size, %sizes[%i] : memref<1001xf64>
  }
  %exact = scf.parallel (%i) = (%c1) to (%c1001) step (%c1) init (%none) -> i32 {
    %whole = arith.index_cast %i : index to i32
    %n = arith.sitofp %whole : i32 to f64
    %size = memref.load %sizes[%i] : memref<1001xf64>
    %one = arith.constant 1.0 : f64
    %quotient = arith.divf %n, %size fastmath<contract> : f64
    %0 = arith.cmpf oeq, %quotient, %one : f64

    %single = arith.sitofp %whole : i32 to f32
    %single_size = arith.truncf %size : f64 to f32
    %square = arith.mulf %single, %single_size : f32
    %root = math.sqrt %square fastmath<contract> : f32
    %1 = arith.cmpf oeq, %root, %single : f32

    %constant = arith.constant 49.0 : f32
    %multiple = arith.mulf %single_size, %constant : f32
    %cell = arith.divf %multiple, %constant : f32
    %2 = arith.cmpf oeq, %cell, %single : f32

    %3 = arith.andi %0, %1 : i1
    %4 = arith.andi %3, %2 : i1
    %count = arith.extui %4 : i1 to i32
    scf.reduce(%count : i32) {
    ^bb0(%a: i32, %b: i32):
      %sum = arith.addi %a, %b : i32
      scf.reduce.return %sum : i32
    }
  }
  vector.print %exact : i32
  memref.dealloc %sizes : memref<1001xf64>
  return
}
