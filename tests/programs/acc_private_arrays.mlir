// Private and reduced arrays whose sizes are known only at run time, a recipe that takes bounds, i64 and i8 reductions, and
// `auto` loops that carry values through a private array and through a reduction variable.

acc.reduction.recipe @add_i64 : memref<i64> reduction_operator <add> init {
^bb0(%original: memref<i64>):
  %copy = memref.alloca() : memref<i64>
  %neutral = arith.constant 0 : i64
  memref.store %neutral, %copy[] : memref<i64>
  acc.yield %copy : memref<i64>
} combiner {
^bb0(%lhs: memref<i64>, %rhs: memref<i64>):
  %a = memref.load %lhs[] : memref<i64>
  %b = memref.load %rhs[] : memref<i64>
  %both = arith.addi %a, %b : i64
  memref.store %both, %lhs[] : memref<i64>
  acc.yield %lhs : memref<i64>
}

acc.reduction.recipe @xor_i8 : memref<i8> reduction_operator <xor> init {
^bb0(%original: memref<i8>):
  %copy = memref.alloca() : memref<i8>
  %neutral = arith.constant 0 : i8
  memref.store %neutral, %copy[] : memref<i8>
  acc.yield %copy : memref<i8>
} combiner {
^bb0(%lhs: memref<i8>, %rhs: memref<i8>):
  %a = memref.load %lhs[] : memref<i8>
  %b = memref.load %rhs[] : memref<i8>
  %both = arith.xori %a, %b : i8
  memref.store %both, %lhs[] : memref<i8>
  acc.yield %lhs : memref<i8>
}

acc.reduction.recipe @add_500xi32 : memref<500xi32> reduction_operator <add> init {
^bb0(%original: memref<500xi32>):
  %copy = memref.alloca() : memref<500xi32>
  %neutral = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %len = arith.constant 500 : index
  scf.for %i = %c0 to %len step %c1 {
    memref.store %neutral, %copy[%i] : memref<500xi32>
  }
  acc.yield %copy : memref<500xi32>
} combiner {
^bb0(%lhs: memref<500xi32>, %rhs: memref<500xi32>):
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %len = arith.constant 500 : index
  scf.for %i = %c0 to %len step %c1 {
    %a = memref.load %lhs[%i] : memref<500xi32>
    %b = memref.load %rhs[%i] : memref<500xi32>
    %both = arith.addi %a, %b : i32
    memref.store %both, %lhs[%i] : memref<500xi32>
  }
  acc.yield %lhs : memref<500xi32>
}

acc.private.recipe @private_2xi32 : memref<2xi32> init {
^bb0(%original: memref<2xi32>):
  %copy = memref.alloca() : memref<2xi32>
  acc.yield %copy : memref<2xi32>
}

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

acc.private.recipe @scratch : memref<?xi32> init {
^bb0(%original: memref<?xi32>):
  %c0 = arith.constant 0 : index
  %len = memref.dim %original, %c0 : memref<?xi32>
  %copy = memref.alloc(%len) : memref<?xi32>
  acc.yield %copy : memref<?xi32>
} destroy {
^bb0(%original: memref<?xi32>, %copy: memref<?xi32>):
  memref.dealloc %copy : memref<?xi32>
  acc.terminator
}

acc.reduction.recipe @add_section : memref<?xi32> reduction_operator <add> init {
^bb0(%original: memref<?xi32>, %bounds: !acc.data_bounds_ty):
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %len = acc.get_extent %bounds : (!acc.data_bounds_ty) -> index
  %copy = memref.alloca(%len) : memref<?xi32>
  scf.for %i = %c0 to %len step %c1 {
    memref.store %zero, %copy[%i] : memref<?xi32>
  }
  acc.yield %copy : memref<?xi32>
} combiner {
^bb0(%lhs: memref<?xi32>, %rhs: memref<?xi32>, %bounds: !acc.data_bounds_ty):
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %len = acc.get_extent %bounds : (!acc.data_bounds_ty) -> index
  scf.for %i = %c0 to %len step %c1 {
    %a = memref.load %lhs[%i] : memref<?xi32>
    %b = memref.load %rhs[%i] : memref<?xi32>
    %both = arith.addi %a, %b : i32
    memref.store %both, %lhs[%i] : memref<?xi32>
  }
  acc.yield %lhs : memref<?xi32>
}

func.func @work(%window: memref<?xi32>, %bins: memref<?xi32>, %out: memref<200xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c200 = arith.constant 200 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  acc.parallel {
    %mine = acc.private varPtr(%window : memref<?xi32>) recipe(@scratch) -> memref<?xi32>
    %bounds = acc.bounds extent(%n : index)
    %counts = acc.reduction varPtr(%bins : memref<?xi32>) bounds(%bounds) recipe(@add_section) -> memref<?xi32>
    acc.loop gang vector private(%mine : memref<?xi32>) reduction(%counts : memref<?xi32>) control(%i : index) = (%c0 : index) to (%c200 : index) step (%c1 : index) {
      scf.for %k = %c0 to %n step %c1 {
        // mine[k] = i * k
        %0 = arith.muli %i, %k : index
        %1 = arith.index_cast %0 : index to i32
        memref.store %1, %mine[%k] : memref<?xi32>
      }
      // out[i] = mine[i % n]
      %2 = arith.remsi %i, %n : index
      %3 = memref.load %mine[%2] : memref<?xi32>
      memref.store %3, %out[%i] : memref<200xi32>
      // counts[i % n] += 1
      %4 = arith.remsi %i, %n : index
      %5 = memref.load %counts[%4] : memref<?xi32>
      %6 = arith.addi %5, %c1_i32 : i32
      %7 = arith.remsi %i, %n : index
      memref.store %6, %counts[%7] : memref<?xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : index
  %c1 = arith.constant 1 : index
  %c200 = arith.constant 200 : index
  %c0_i32 = arith.constant 0 : i32
  %c7_i32 = arith.constant 7 : i32
  %c1_i64 = arith.constant 1 : i64
  %c3_i8 = arith.constant 3 : i8
  %c500 = arith.constant 500 : index
  %c0_i64 = arith.constant 0 : i64
  %c3000_i64 = arith.constant 3000 : i64
  %c1000_i64 = arith.constant 1000 : i64
  %c7_i64 = arith.constant 7 : i64
  %c500_i64 = arith.constant 500 : i64
  %c1_i32 = arith.constant 1 : i32
  %c60 = arith.constant 60 : index
  %c2 = arith.constant 2 : index
  %window = memref.alloca() : memref<7xi32>
  // bins[i] = i
  %bins = memref.alloca() : memref<9xi32>
  scf.for %i = %c0 to %c9 step %c1 {
    %0 = arith.index_cast %i : index to i32
    memref.store %0, %bins[%i] : memref<9xi32>
  }
  // out[i] = 0
  %out = memref.alloca() : memref<200xi32>
  scf.for %i = %c0 to %c200 step %c1 {
    memref.store %c0_i32, %out[%i] : memref<200xi32>
  }
  %any_window = memref.cast %window : memref<7xi32> to memref<?xi32>
  %any_bins = memref.cast %bins : memref<9xi32> to memref<?xi32>
  %n = arith.index_cast %c7_i32 : i32 to index
  func.call @work(%any_window, %any_bins, %out, %n) : (memref<?xi32>, memref<?xi32>, memref<200xi32>, index) -> ()
  %wide = memref.alloca() : memref<i64>
  memref.store %c1_i64, %wide[] : memref<i64>
  %small = memref.alloca() : memref<i8>
  memref.store %c3_i8, %small[] : memref<i8>
  // many[i] = 0
  %many = memref.alloca() : memref<500xi32>
  scf.for %i = %c0 to %c500 step %c1 {
    memref.store %c0_i32, %many[%i] : memref<500xi32>
  }
  acc.parallel {
    %wide_red = acc.reduction varPtr(%wide : memref<i64>) recipe(@add_i64) -> memref<i64> {name = "wide"}
    %small_red = acc.reduction varPtr(%small : memref<i8>) recipe(@xor_i8) -> memref<i8> {name = "small"}
    %many_red = acc.reduction varPtr(%many : memref<500xi32>) recipe(@add_500xi32) -> memref<500xi32> {name = "many"}
    acc.loop gang vector reduction(%wide_red, %small_red, %many_red : memref<i64>, memref<i8>, memref<500xi32>) control(%i : i64) = (%c0_i64 : i64) to (%c3000_i64 : i64) step (%c1_i64 : i64) {
      // wide += i * i * 1000
      %1 = memref.load %wide_red[] : memref<i64>
      %2 = arith.muli %i, %i : i64
      %3 = arith.muli %2, %c1000_i64 : i64
      %4 = arith.addi %1, %3 : i64
      memref.store %4, %wide_red[] : memref<i64>
      // small ^= i * 7
      %5 = memref.load %small_red[] : memref<i8>
      %6 = arith.extsi %5 : i8 to i64
      %7 = arith.muli %i, %c7_i64 : i64
      %8 = arith.xori %6, %7 : i64
      %9 = arith.trunci %8 : i64 to i8
      memref.store %9, %small_red[] : memref<i8>
      // many[i * i % 500] += 1
      %10 = arith.muli %i, %i : i64
      %11 = arith.remsi %10, %c500_i64 : i64
      %12 = arith.index_cast %11 : i64 to index
      %13 = memref.load %many_red[%12] : memref<500xi32>
      %14 = arith.addi %13, %c1_i32 : i32
      %15 = arith.muli %i, %i : i64
      %16 = arith.remsi %15, %c500_i64 : i64
      %17 = arith.index_cast %16 : i64 to index
      memref.store %14, %many_red[%17] : memref<500xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  %ring = memref.alloca() : memref<2xi32>
  // delayed[i] = 0
  %delayed = memref.alloca() : memref<60xi32>
  scf.for %i = %c0 to %c60 step %c1 {
    memref.store %c0_i32, %delayed[%i] : memref<60xi32>
  }
  // running[i] = 0
  %running = memref.alloca() : memref<60xi32>
  scf.for %i = %c0 to %c60 step %c1 {
    memref.store %c0_i32, %running[%i] : memref<60xi32>
  }
  %sum = memref.alloca() : memref<i32>
  memref.store %c0_i32, %sum[] : memref<i32>
  %ring_priv = acc.private varPtr(%ring : memref<2xi32>) recipe(@private_2xi32) -> memref<2xi32> {name = "ring"}
  %sum_red = acc.reduction varPtr(%sum : memref<i32>) recipe(@add_i32) -> memref<i32> {name = "sum"}
  acc.parallel private(%ring_priv : memref<2xi32>) reduction(%sum_red : memref<i32>) {
    acc.loop control(%i : index) = (%c0 : index) to (%c60 : index) step (%c1 : index) {
      // ring[i % 2] = i * i
      %18 = arith.muli %i, %i : index
      %19 = arith.index_cast %18 : index to i32
      %20 = arith.remsi %i, %c2 : index
      memref.store %19, %ring_priv[%20] : memref<2xi32>
      %21 = arith.cmpi sgt, %i, %c0 : index
      scf.if %21 {
        // delayed[i] = ring[(i + 1) % 2]
        %22 = arith.addi %i, %c1 : index
        %23 = arith.remsi %22, %c2 : index
        %24 = memref.load %ring_priv[%23] : memref<2xi32>
        memref.store %24, %delayed[%i] : memref<60xi32>
      }
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.loop control(%i : index) = (%c0 : index) to (%c60 : index) step (%c1 : index) {
      // sum += i
      %25 = memref.load %sum_red[] : memref<i32>
      %26 = arith.index_cast %i : index to i32
      %27 = arith.addi %25, %26 : i32
      memref.store %27, %sum_red[] : memref<i32>
      // running[i] = sum
      %28 = memref.load %sum_red[] : memref<i32>
      memref.store %28, %running[%i] : memref<60xi32>
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.yield
  }
  %29 = memref.cast %bins : memref<9xi32> to memref<?xi32>
  func.call @print_checksum(%29) : (memref<?xi32>) -> ()
  %30 = memref.cast %out : memref<200xi32> to memref<?xi32>
  func.call @print_checksum(%30) : (memref<?xi32>) -> ()
  %31 = memref.load %wide[] : memref<i64>
  vector.print %31 : i64
  %32 = memref.load %small[] : memref<i8>
  vector.print %32 : i8
  %33 = memref.cast %many : memref<500xi32> to memref<?xi32>
  func.call @print_checksum(%33) : (memref<?xi32>) -> ()
  %34 = memref.cast %delayed : memref<60xi32> to memref<?xi32>
  func.call @print_checksum(%34) : (memref<?xi32>) -> ()
  %35 = memref.cast %running : memref<60xi32> to memref<?xi32>
  func.call @print_checksum(%35) : (memref<?xi32>) -> ()
  %36 = memref.load %sum[] : memref<i32>
  vector.print %36 : i32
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
