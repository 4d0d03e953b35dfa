// i64, f64, f16, bf16 and i8 values as kernel arguments, in constant tables and private arrays, and through loops, branches and calls.

memref.global "private" constant @primes : memref<5xi8> = dense<[2, 3, -5, 7, -11]>
memref.global "private" constant @weights : memref<3xf64> = dense<[0.1, -1.0e+200, 2.3e-308]>

func.func private @collatz(%start: i64) -> (i64, i16) {
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %three = arith.constant 3 : i64
  %none = arith.constant 0 : i16
  %tick = arith.constant 1 : i16
  %r:3 = scf.while (%n = %start, %peak = %start, %steps = %none) : (i64, i64, i16) -> (i64, i64, i16) {
    %more = arith.cmpi ugt, %n, %one : i64
    scf.condition(%more) %n, %peak, %steps : i64, i64, i16
  } do {
  ^bb0(%n: i64, %peak: i64, %steps: i16):
    %odd = arith.trunci %n : i64 to i1
    %next = scf.if %odd -> i64 {
      %tripled = arith.muli %n, %three : i64
      %up = arith.addi %tripled, %one : i64
      scf.yield %up : i64
    } else {
      %down = arith.divui %n, %two : i64
      scf.yield %down : i64
    }
    %higher = arith.maxui %peak, %next : i64
    %counted = arith.addi %steps, %tick : i16
    scf.yield %next, %higher, %counted : i64, i64, i16
  }
  return %r#1, %r#2 : i64, i16
}

func.func private @fill(%out: memref<3x7xi64>, %base: i64, %x: f64, %h: f16, %g: bf16, %small: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  scf.parallel (%i) = (%c0) to (%c3) step (%c1) {
    %n = arith.index_cast %i : index to i64
    %start = arith.addi %base, %n : i64
    %peak, %steps = func.call @collatz(%start) : (i64) -> (i64, i16)
    memref.store %peak, %out[%i, %c0] : memref<3x7xi64>
    %steps64 = arith.extsi %steps : i16 to i64
    memref.store %steps64, %out[%i, %c1] : memref<3x7xi64>

    // A 64-bit induction variable that crosses 2^32.
    %from = arith.constant 4294967290 : i64
    %to = arith.constant 4294967305 : i64
    %by = arith.constant 4 : i64
    %weights = memref.get_global @weights : memref<3xf64>
    %weight = memref.load %weights[%i] : memref<3xf64>
    %sum = scf.for %k = %from to %to step %by iter_args(%partial = %weight) -> f64 : i64 {
      %kf = arith.sitofp %k : i64 to f64
      %ratio = arith.divf %kf, %x : f64
      %next = arith.mulf %partial, %ratio : f64
      scf.yield %next : f64
    }
    %sum_bits = arith.bitcast %sum : f64 to i64
    memref.store %sum_bits, %out[%i, %c2] : memref<3x7xi64>

    // An 8-bit one that starts below zero.
    %primes = memref.get_global @primes : memref<5xi8>
    %scratch = memref.alloca() : memref<5xi8>
    %stop = arith.constant 2 : i8
    %stride = arith.constant 1 : i8
    %floats:2 = scf.for %k = %small to %stop step %stride iter_args(%half = %h, %brain = %g) -> (f16, bf16) : i8 {
      %distance = arith.subi %k, %small : i8
      %at = arith.index_cast %distance : i8 to index
      %prime = memref.load %primes[%at] : memref<5xi8>
      %wrapped = arith.muli %prime, %k : i8
      %squared = arith.muli %wrapped, %wrapped : i8
      memref.store %squared, %scratch[%at] : memref<5xi8>
      %ph = arith.sitofp %prime : i8 to f16
      %pg = arith.sitofp %prime : i8 to bf16
      %next_half = arith.mulf %half, %ph : f16
      %next_brain = arith.mulf %brain, %pg : bf16
      scf.yield %next_half, %next_brain : f16, bf16
    }
    %half_bits = arith.bitcast %floats#0 : f16 to i16
    %half64 = arith.extui %half_bits : i16 to i64
    memref.store %half64, %out[%i, %c3] : memref<3x7xi64>
    %brain_bits = arith.bitcast %floats#1 : bf16 to i16
    %brain64 = arith.extui %brain_bits : i16 to i64
    memref.store %brain64, %out[%i, %c4] : memref<3x7xi64>
    %kept = memref.load %scratch[%i] : memref<5xi8>
    %kept64 = arith.extsi %kept : i8 to i64
    memref.store %kept64, %out[%i, %c5] : memref<3x7xi64>
    %modulus = arith.constant -1000000007 : i64
    %residue = arith.remsi %peak, %modulus : i64
    memref.store %residue, %out[%i, %c6] : memref<3x7xi64>
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %base = arith.constant 8589934591 : i64
  %x = arith.constant 3.3 : f64
  %h = arith.constant 0.3 : f16
  %g = arith.constant 0.3 : bf16
  %small = arith.constant -3 : i8
  %out = memref.alloc() : memref<3x7xi64>
  func.call @fill(%out, %base, %x, %h, %g, %small) : (memref<3x7xi64>, i64, f64, f16, bf16, i8) -> ()
  scf.for %i = %c0 to %c3 step %c1 {
    scf.for %j = %c0 to %c7 step %c1 {
      %value = memref.load %out[%i, %j] : memref<3x7xi64>
      vector.print %value : i64
    }
  }
  return
}
