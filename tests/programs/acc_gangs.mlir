// What shows the number of gangs: atomics and reductions in gang-redundant code, gang-private partial sums and scratch
// arrays, gang(static), and loop reductions inside replicated gangs.

acc.reduction.recipe @add_i32 : memref<i32> reduction_operator <add> init {
^bb0(%original: memref<i32>):
  %copy = memref.alloca() : memref<i32>
  %neutral = arith.constant 0 : i32
  memref.store %neutral, %copy[] : memref<i32>
  acc.yield %copy : memref<i32>
} combiner {
^bb0(%lhs: memref<i32>, %rhs: memref<i32>):
  %a = memref.load %lhs[] : memref<i32>
  %b = memref.load %rhs[] : memref<i32>
  %both = arith.addi %a, %b : i32
  memref.store %both, %lhs[] : memref<i32>
  acc.yield %lhs : memref<i32>
}

acc.firstprivate.recipe @firstprivate_i32 : memref<i32> init {
^bb0(%original: memref<i32>):
  %copy = memref.alloca() : memref<i32>
  acc.yield %copy : memref<i32>
} copy {
^bb0(%from: memref<i32>, %to: memref<i32>):
  memref.copy %from, %to : memref<i32> to memref<i32>
  acc.terminator
}

acc.reduction.recipe @add_3xi32 : memref<3xi32> reduction_operator <add> init {
^bb0(%original: memref<3xi32>):
  %copy = memref.alloca() : memref<3xi32>
  %neutral = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %len = arith.constant 3 : index
  scf.for %i = %c0 to %len step %c1 {
    memref.store %neutral, %copy[%i] : memref<3xi32>
  }
  acc.yield %copy : memref<3xi32>
} combiner {
^bb0(%lhs: memref<3xi32>, %rhs: memref<3xi32>):
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %len = arith.constant 3 : index
  scf.for %i = %c0 to %len step %c1 {
    %a = memref.load %lhs[%i] : memref<3xi32>
    %b = memref.load %rhs[%i] : memref<3xi32>
    %both = arith.addi %a, %b : i32
    memref.store %both, %lhs[%i] : memref<3xi32>
  }
  acc.yield %lhs : memref<3xi32>
}

acc.private.recipe @private_4xi32 : memref<4xi32> init {
^bb0(%original: memref<4xi32>):
  %copy = memref.alloca() : memref<4xi32>
  acc.yield %copy : memref<4xi32>
}

acc.firstprivate.recipe @firstprivate_4xi32 : memref<4xi32> init {
^bb0(%original: memref<4xi32>):
  %copy = memref.alloca() : memref<4xi32>
  acc.yield %copy : memref<4xi32>
} copy {
^bb0(%from: memref<4xi32>, %to: memref<4xi32>):
  memref.copy %from, %to : memref<4xi32> to memref<4xi32>
  acc.terminator
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %c100_i32 = arith.constant 100 : i32
  %c5_i32 = arith.constant 5 : i32
  %c2_i32 = arith.constant 2 : i32
  %c1_i32 = arith.constant 1 : i32
  %c300 = arith.constant 300 : index
  %c17 = arith.constant 17 : index
  %c1000_i32 = arith.constant 1000 : i32
  %c10_i32 = arith.constant 10 : i32
  %c3_i32 = arith.constant 3 : i32
  %c2 = arith.constant 2 : index
  %c7_i32 = arith.constant 7 : i32
  %c16_i32 = arith.constant 16 : i32
  %c30 = arith.constant 30 : index
  %c4_i32 = arith.constant 4 : i32
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c40 = arith.constant 40 : index
  // counts[i] = 0
  %counts = memref.alloca() : memref<3xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    memref.store %c0_i32, %counts[%i] : memref<3xi32>
  }
  %visits = memref.alloca() : memref<i32>
  memref.store %c100_i32, %visits[] : memref<i32>
  %visits_red = acc.reduction varPtr(%visits : memref<i32>) recipe(@add_i32) -> memref<i32> {name = "visits"}
  acc.parallel num_gangs({%c5_i32 : i32}) reduction(%visits_red : memref<i32>) {
    // visits += 2
    %0 = memref.load %visits_red[] : memref<i32>
    %1 = arith.addi %0, %c2_i32 : i32
    memref.store %1, %visits_red[] : memref<i32>
    // atomic: counts[0] = old + 1
    %2 = memref.subview %counts[%c0] [1] [1] : memref<3xi32> to memref<i32, strided<[], offset: ?>>
    acc.atomic.update %2 : memref<i32, strided<[], offset: ?>> {
    ^bb0(%old: i32):
      %3 = arith.addi %old, %c1_i32 : i32
      acc.yield %3 : i32
    }
    acc.yield
  }
  // x[i] = i % 17
  %x = memref.alloca() : memref<300xi32>
  scf.for %i = %c0 to %c300 step %c1 {
    %4 = arith.remsi %i, %c17 : index
    %5 = arith.index_cast %4 : index to i32
    memref.store %5, %x[%i] : memref<300xi32>
  }
  %partial = memref.alloca() : memref<i32>
  memref.store %c1000_i32, %partial[] : memref<i32>
  %total = memref.alloca() : memref<i32>
  memref.store %c1_i32, %total[] : memref<i32>
  // tally[i] = 10
  %tally = memref.alloca() : memref<3xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    memref.store %c10_i32, %tally[%i] : memref<3xi32>
  }
  %seen = memref.alloca() : memref<i32>
  memref.store %c0_i32, %seen[] : memref<i32>
  %partial_priv = acc.firstprivate varPtr(%partial : memref<i32>) recipe(@firstprivate_i32) -> memref<i32> {name = "partial"}
  %seen_red = acc.reduction varPtr(%seen : memref<i32>) recipe(@add_i32) -> memref<i32> {name = "seen"}
  acc.parallel num_gangs({%c3_i32 : i32, %c2_i32 : i32}) firstprivate(%partial_priv : memref<i32>) reduction(%seen_red : memref<i32>) {
    // seen += 1
    %6 = memref.load %seen_red[] : memref<i32>
    %7 = arith.addi %6, %c1_i32 : i32
    memref.store %7, %seen_red[] : memref<i32>
    acc.loop gang({dim=%c2_i32 : i32}) control(%half : index) = (%c0 : index) to (%c2 : index) step (%c1 : index) {
      // atomic: counts[2] = old + 1
      %8 = memref.subview %counts[%c2] [1] [1] : memref<3xi32> to memref<i32, strided<[], offset: ?>>
      acc.atomic.update %8 : memref<i32, strided<[], offset: ?>> {
      ^bb0(%old: i32):
        %9 = arith.addi %old, %c1_i32 : i32
        acc.yield %9 : i32
      }
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    // atomic: counts[1] = old + partial
    %10 = memref.subview %counts[%c1] [1] [1] : memref<3xi32> to memref<i32, strided<[], offset: ?>>
    acc.atomic.update %10 : memref<i32, strided<[], offset: ?>> {
    ^bb0(%old: i32):
      %11 = memref.load %partial_priv[] : memref<i32>
      %12 = arith.addi %old, %11 : i32
      acc.yield %12 : i32
    }
    acc.yield
  }
  %partial_priv_1 = acc.firstprivate varPtr(%partial : memref<i32>) recipe(@firstprivate_i32) -> memref<i32> {name = "partial"}
  acc.parallel num_gangs({%c7_i32 : i32}) vector_length(%c16_i32 : i32) firstprivate(%partial_priv_1 : memref<i32>) {
    %partial_red = acc.reduction varPtr(%partial_priv_1 : memref<i32>) recipe(@add_i32) -> memref<i32> {name = "partial"}
    %total_red = acc.reduction varPtr(%total : memref<i32>) recipe(@add_i32) -> memref<i32> {name = "total"}
    %tally_red = acc.reduction varPtr(%tally : memref<3xi32>) recipe(@add_3xi32) -> memref<3xi32> {name = "tally"}
    acc.loop gang vector reduction(%partial_red, %total_red, %tally_red : memref<i32>, memref<i32>, memref<3xi32>) control(%i : index) = (%c0 : index) to (%c300 : index) step (%c1 : index) {
      // partial += x[i]
      %13 = memref.load %partial_red[] : memref<i32>
      %14 = memref.load %x[%i] : memref<300xi32>
      %15 = arith.addi %13, %14 : i32
      memref.store %15, %partial_red[] : memref<i32>
      // total += x[i] * 2
      %16 = memref.load %total_red[] : memref<i32>
      %17 = memref.load %x[%i] : memref<300xi32>
      %18 = arith.muli %17, %c2_i32 : i32
      %19 = arith.addi %16, %18 : i32
      memref.store %19, %total_red[] : memref<i32>
      // tally[i % 3] += x[i]
      %20 = arith.remsi %i, %c3 : index
      %21 = memref.load %tally_red[%20] : memref<3xi32>
      %22 = memref.load %x[%i] : memref<300xi32>
      %23 = arith.addi %21, %22 : i32
      %24 = arith.remsi %i, %c3 : index
      memref.store %23, %tally_red[%24] : memref<3xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    // atomic: counts[1] = old + partial
    %25 = memref.subview %counts[%c1] [1] [1] : memref<3xi32> to memref<i32, strided<[], offset: ?>>
    acc.atomic.update %25 : memref<i32, strided<[], offset: ?>> {
    ^bb0(%old: i32):
      %26 = memref.load %partial_priv_1[] : memref<i32>
      %27 = arith.addi %old, %26 : i32
      acc.yield %27 : i32
    }
    acc.yield
  }
  // Each gang takes four iterations in turn, and numbers them with its own counter.
  %turn = memref.alloca() : memref<i32>
  memref.store %c0_i32, %turn[] : memref<i32>
  // order[i] = 0
  %order = memref.alloca() : memref<30xi32>
  scf.for %i = %c0 to %c30 step %c1 {
    memref.store %c0_i32, %order[%i] : memref<30xi32>
  }
  %turn_priv = acc.firstprivate varPtr(%turn : memref<i32>) recipe(@firstprivate_i32) -> memref<i32> {name = "turn"}
  acc.parallel num_gangs({%c3_i32 : i32}) firstprivate(%turn_priv : memref<i32>) {
    acc.loop gang({static=%c4_i32 : i32}) control(%i : index) = (%c0 : index) to (%c30 : index) step (%c1 : index) {
      // turn = turn * 2 % 1000 + 1
      %28 = memref.load %turn_priv[] : memref<i32>
      %29 = arith.muli %28, %c2_i32 : i32
      %30 = arith.remsi %29, %c1000_i32 : i32
      %31 = arith.addi %30, %c1_i32 : i32
      memref.store %31, %turn_priv[] : memref<i32>
      // order[i] = turn
      %32 = memref.load %turn_priv[] : memref<i32>
      memref.store %32, %order[%i] : memref<30xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  %weights = memref.alloca() : memref<4xi32>
  // window[i] = 0
  %window = memref.alloca() : memref<4xi32>
  scf.for %i = %c0 to %c4 step %c1 {
    memref.store %c0_i32, %window[%i] : memref<4xi32>
  }
  // out[i] = 0
  %out = memref.alloca() : memref<300xi32>
  scf.for %i = %c0 to %c300 step %c1 {
    memref.store %c0_i32, %out[%i] : memref<300xi32>
  }
  %weights_priv = acc.private varPtr(%weights : memref<4xi32>) recipe(@private_4xi32) -> memref<4xi32> {name = "weights"}
  %window_priv = acc.firstprivate varPtr(%window : memref<4xi32>) recipe(@firstprivate_4xi32) -> memref<4xi32> {name = "window"}
  acc.parallel private(%weights_priv : memref<4xi32>) firstprivate(%window_priv : memref<4xi32>) {
    acc.loop control(%k : index) = (%c0 : index) to (%c4 : index) step (%c1 : index) {
      // weights[k] = 4 - k
      %33 = arith.subi %c4, %k : index
      %34 = arith.index_cast %33 : index to i32
      memref.store %34, %weights_priv[%k] : memref<4xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.loop control(%i : index) = (%c0 : index) to (%c300 : index) step (%c1 : index) {
      scf.for %k = %c0 to %c4 step %c1 {
        // window[k] = (i + k) % 5
        %35 = arith.addi %i, %k : index
        %36 = arith.remsi %35, %c5 : index
        %37 = arith.index_cast %36 : index to i32
        memref.store %37, %window_priv[%k] : memref<4xi32>
      }
      scf.for %k = %c0 to %c4 step %c1 {
        // out[i] += window[k] * weights[k]
        %38 = memref.load %out[%i] : memref<300xi32>
        %39 = memref.load %window_priv[%k] : memref<4xi32>
        %40 = memref.load %weights_priv[%k] : memref<4xi32>
        %41 = arith.muli %39, %40 : i32
        %42 = arith.addi %38, %41 : i32
        memref.store %42, %out[%i] : memref<300xi32>
      }
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  // The recurrence runs once, however many gangs there are.
  // chain[i] = 1
  %chain = memref.alloca() : memref<40xi32>
  scf.for %i = %c0 to %c40 step %c1 {
    memref.store %c1_i32, %chain[%i] : memref<40xi32>
  }
  %runs = memref.alloca() : memref<i32>
  memref.store %c0_i32, %runs[] : memref<i32>
  %runs_red = acc.reduction varPtr(%runs : memref<i32>) recipe(@add_i32) -> memref<i32> {name = "runs"}
  acc.parallel num_gangs({%c4_i32 : i32}) reduction(%runs_red : memref<i32>) {
    // runs += 1
    %43 = memref.load %runs_red[] : memref<i32>
    %44 = arith.addi %43, %c1_i32 : i32
    memref.store %44, %runs_red[] : memref<i32>
    acc.loop control(%i : index) = (%c1 : index) to (%c40 : index) step (%c1 : index) {
      // chain[i] += chain[i - 1]
      %45 = memref.load %chain[%i] : memref<40xi32>
      %46 = arith.subi %i, %c1 : index
      %47 = memref.load %chain[%46] : memref<40xi32>
      %48 = arith.addi %45, %47 : i32
      memref.store %48, %chain[%i] : memref<40xi32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.yield
  }
  %49 = memref.cast %counts : memref<3xi32> to memref<?xi32>
  func.call @print_checksum(%49) : (memref<?xi32>) -> ()
  %50 = memref.load %visits[] : memref<i32>
  vector.print %50 : i32
  %51 = memref.load %seen[] : memref<i32>
  vector.print %51 : i32
  %52 = memref.load %total[] : memref<i32>
  vector.print %52 : i32
  %53 = memref.cast %tally : memref<3xi32> to memref<?xi32>
  func.call @print_checksum(%53) : (memref<?xi32>) -> ()
  %54 = memref.load %partial[] : memref<i32>
  vector.print %54 : i32
  %55 = memref.cast %order : memref<30xi32> to memref<?xi32>
  func.call @print_checksum(%55) : (memref<?xi32>) -> ()
  %56 = memref.cast %out : memref<300xi32> to memref<?xi32>
  func.call @print_checksum(%56) : (memref<?xi32>) -> ()
  %57 = memref.cast %chain : memref<40xi32> to memref<?xi32>
  func.call @print_checksum(%57) : (memref<?xi32>) -> ()
  %58 = memref.load %runs[] : memref<i32>
  vector.print %58 : i32
  return
}

// Prints the sum of a[p] * (p + 1).
func.func @print_checksum(%a: memref<?xi32>) {
  %c0_i64 = arith.constant 0 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = arith.constant 0 : index
  %len = memref.dim %a, %first : memref<?xi32>
  %sum = memref.alloca() : memref<i64>
  memref.store %c0_i64, %sum[] : memref<i64>
  scf.for %p = %c0 to %len step %c1 {
    // sum += a[p] * (p + 1)
    %0 = memref.load %sum[] : memref<i64>
    %1 = memref.load %a[%p] : memref<?xi32>
    %2 = arith.addi %p, %c1 : index
    %3 = arith.index_cast %2 : index to i32
    %4 = arith.muli %1, %3 : i32
    %5 = arith.extsi %4 : i32 to i64
    %6 = arith.addi %0, %5 : i64
    memref.store %6, %sum[] : memref<i64>
  }
  %7 = memref.load %sum[] : memref<i64>
  vector.print %7 : i64
  return
}
