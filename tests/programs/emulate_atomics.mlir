// 96 threads update bytes, halves, floats and 64-bit values atomically, with kinds that no target has; the order never matters.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %c96 = arith.constant 96 : index
  %bytes = memref.alloc() : memref<5xi8>
  %shorts = memref.alloc() : memref<5xi16>
  %halves = memref.alloc() : memref<5xf16>
  %words = memref.alloc() : memref<5xi32>
  %singles = memref.alloc() : memref<5xf32>
  %longs = memref.alloc() : memref<5xi64>
  %doubles = memref.alloc() : memref<5xf64>
  %tickets = memref.alloc() : memref<1xi64>
  %seen = memref.alloc() : memref<96xi1>
  %first_ticket = arith.constant 4294967250 : i64
  memref.store %first_ticket, %tickets[%c0] : memref<1xi64>
  scf.for %i = %c0 to %c5 step %c1 {
    %b = arith.constant 3 : i8
    %s = arith.constant -30000 : i16
    %h = arith.constant 0.5 : f16
    %w = arith.constant 1 : i32
    %f = arith.constant -1000.0 : f32
    %l = arith.constant 1 : i64
    %d = arith.constant 1.0 : f64
    memref.store %b, %bytes[%i] : memref<5xi8>
    memref.store %s, %shorts[%i] : memref<5xi16>
    memref.store %h, %halves[%i] : memref<5xf16>
    memref.store %w, %words[%i] : memref<5xi32>
    memref.store %f, %singles[%i] : memref<5xf32>
    memref.store %l, %longs[%i] : memref<5xi64>
    memref.store %d, %doubles[%i] : memref<5xf64>
  }
  scf.for %i = %c0 to %c96 step %c1 {
    %false = arith.constant false
    memref.store %false, %seen[%i] : memref<96xi1>
  }
  scf.parallel (%i) = (%c0) to (%c96) step (%c1) {
    %slot = arith.remui %i, %c5 : index
    %n = arith.index_cast %i : index to i32
    %c60 = arith.constant 60 : i32
    %centred = arith.subi %c60, %n : i32
    %byte = arith.trunci %n : i32 to i8
    %0 = memref.atomic_rmw addi %byte, %bytes[%slot] : (i8, memref<5xi8>) -> i8
    %short = arith.trunci %centred : i32 to i16
    %1 = memref.atomic_rmw maxs %short, %shorts[%slot] : (i16, memref<5xi16>) -> i16
    %turn = arith.remui %i, %c3 : index
    %turn32 = arith.index_cast %turn : index to i32
    %half = arith.sitofp %turn32 : i32 to f16
    %2 = memref.atomic_rmw addf %half, %halves[%slot] : (f16, memref<5xf16>) -> f16
    %one = arith.constant 1 : i32
    %odd = arith.ori %centred, %one : i32
    %3 = memref.atomic_rmw muli %odd, %words[%slot] : (i32, memref<5xi32>) -> i32
    %single = arith.sitofp %centred : i32 to f32
    %4 = memref.atomic_rmw maximumf %single, %singles[%slot] : (f32, memref<5xf32>) -> f32
    %wide = arith.extsi %centred : i32 to i64
    %big = arith.constant 12345678901 : i64
    %long = arith.muli %wide, %big : i64
    %5 = memref.atomic_rmw mins %long, %longs[%slot] : (i64, memref<5xi64>) -> i64
    %6 = memref.generic_atomic_rmw %doubles[%slot] : memref<5xf64> {
    ^bb0(%old: f64):
      %twice = arith.addf %old, %old : f64
      %step = arith.constant 1.0 : f64
      %new = arith.addf %twice, %step : f64
      memref.atomic_yield %new : f64
    }
    // Each thread draws a ticket of its own, across a carry into the high word.
    %unit = arith.constant 1 : i64
    %ticket = memref.atomic_rmw addi %unit, %tickets[%c0] : (i64, memref<1xi64>) -> i64
    %place = arith.subi %ticket, %first_ticket : i64
    %at = arith.index_cast %place : i64 to index
    %true = arith.constant true
    memref.store %true, %seen[%at] : memref<96xi1>
  }
  scf.for %i = %c0 to %c5 step %c1 {
    %b = memref.load %bytes[%i] : memref<5xi8>
    vector.print %b : i8
    %s = memref.load %shorts[%i] : memref<5xi16>
    vector.print %s : i16
    %h = memref.load %halves[%i] : memref<5xf16>
    %hf = arith.extf %h : f16 to f32
    vector.print %hf : f32
    %w = memref.load %words[%i] : memref<5xi32>
    vector.print %w : i32
    %f = memref.load %singles[%i] : memref<5xf32>
    vector.print %f : f32
    %l = memref.load %longs[%i] : memref<5xi64>
    vector.print %l : i64
    %d = memref.load %doubles[%i] : memref<5xf64>
    %dl = arith.fptosi %d : f64 to i64
    vector.print %dl : i64
  }
  %drawn = scf.for %i = %c0 to %c96 step %c1 iter_args(%count = %c0) -> index {
    %was = memref.load %seen[%i] : memref<96xi1>
    %step = arith.select %was, %c1, %c0 : index
    %next = arith.addi %count, %step : index
    scf.yield %next : index
  }
  vector.print %drawn : index
  return
}
