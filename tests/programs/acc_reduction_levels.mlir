// Reductions of scalars and arrays at the gang, worker and vector levels, with custom combiners, and with the clause on only
// the construct, only the outer loop or only the inner one.

acc.reduction.recipe @add_8xi32 : memref<8xi32> reduction_operator <add> init {
^bb0(%original: memref<8xi32>):
  %copy = memref.alloca() : memref<8xi32>
  %neutral = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %len = arith.constant 8 : index
  scf.for %i = %c0 to %len step %c1 {
    memref.store %neutral, %copy[%i] : memref<8xi32>
  }
  acc.yield %copy : memref<8xi32>
} combiner {
^bb0(%lhs: memref<8xi32>, %rhs: memref<8xi32>):
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %len = arith.constant 8 : index
  scf.for %i = %c0 to %len step %c1 {
    %a = memref.load %lhs[%i] : memref<8xi32>
    %b = memref.load %rhs[%i] : memref<8xi32>
    %both = arith.addi %a, %b : i32
    memref.store %both, %lhs[%i] : memref<8xi32>
  }
  acc.yield %lhs : memref<8xi32>
}

acc.private.recipe @private_4xi32 : memref<4xi32> init {
^bb0(%original: memref<4xi32>):
  %copy = memref.alloca() : memref<4xi32>
  acc.yield %copy : memref<4xi32>
}

acc.reduction.recipe @add_4xi32 : memref<4xi32> reduction_operator <add> init {
^bb0(%original: memref<4xi32>):
  %copy = memref.alloca() : memref<4xi32>
  %neutral = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %len = arith.constant 4 : index
  scf.for %i = %c0 to %len step %c1 {
    memref.store %neutral, %copy[%i] : memref<4xi32>
  }
  acc.yield %copy : memref<4xi32>
} combiner {
^bb0(%lhs: memref<4xi32>, %rhs: memref<4xi32>):
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %len = arith.constant 4 : index
  scf.for %i = %c0 to %len step %c1 {
    %a = memref.load %lhs[%i] : memref<4xi32>
    %b = memref.load %rhs[%i] : memref<4xi32>
    %both = arith.addi %a, %b : i32
    memref.store %both, %lhs[%i] : memref<4xi32>
  }
  acc.yield %lhs : memref<4xi32>
}

acc.reduction.recipe @xor_i32 : memref<i32> reduction_operator <xor> init {
^bb0(%original: memref<i32>):
  %copy = memref.alloca() : memref<i32>
  %neutral = arith.constant 0 : i32
  memref.store %neutral, %copy[] : memref<i32>
  acc.yield %copy : memref<i32>
} combiner {
^bb0(%lhs: memref<i32>, %rhs: memref<i32>):
  %a = memref.load %lhs[] : memref<i32>
  %b = memref.load %rhs[] : memref<i32>
  %both = arith.xori %a, %b : i32
  memref.store %both, %lhs[] : memref<i32>
  acc.yield %lhs : memref<i32>
}

acc.reduction.recipe @ior_i32 : memref<i32> reduction_operator <ior> init {
^bb0(%original: memref<i32>):
  %copy = memref.alloca() : memref<i32>
  %neutral = arith.constant 0 : i32
  memref.store %neutral, %copy[] : memref<i32>
  acc.yield %copy : memref<i32>
} combiner {
^bb0(%lhs: memref<i32>, %rhs: memref<i32>):
  %a = memref.load %lhs[] : memref<i32>
  %b = memref.load %rhs[] : memref<i32>
  %both = arith.ori %a, %b : i32
  memref.store %both, %lhs[] : memref<i32>
  acc.yield %lhs : memref<i32>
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

// Keeps the larger value in element 0, and in element 1 the first position that has it.
acc.reduction.recipe @argmax : memref<2xi32> reduction_operator <none> init {
^bb0(%original: memref<2xi32>):
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %none = arith.constant -1 : i32
  %copy = memref.alloc() : memref<2xi32>
  memref.store %none, %copy[%c0] : memref<2xi32>
  memref.store %none, %copy[%c1] : memref<2xi32>
  acc.yield %copy : memref<2xi32>
} combiner {
^bb0(%lhs: memref<2xi32>, %rhs: memref<2xi32>):
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.load %lhs[%c0] : memref<2xi32>
  %b = memref.load %rhs[%c0] : memref<2xi32>
  %p = memref.load %lhs[%c1] : memref<2xi32>
  %q = memref.load %rhs[%c1] : memref<2xi32>
  %larger = arith.cmpi sgt, %b, %a : i32
  %same = arith.cmpi eq, %b, %a : i32
  %earlier = arith.cmpi slt, %q, %p : i32
  %tie = arith.andi %same, %earlier : i1
  %wins = arith.ori %larger, %tie : i1
  scf.if %wins {
    memref.copy %rhs, %lhs : memref<2xi32> to memref<2xi32>
  }
  acc.yield %lhs : memref<2xi32>
} destroy {
^bb0(%original: memref<2xi32>, %copy: memref<2xi32>):
  memref.dealloc %copy : memref<2xi32>
  acc.terminator
}

// Multiplies modulo 10007.
acc.reduction.recipe @mulmod : memref<i32> reduction_operator <none> init {
^bb0(%original: memref<i32>):
  %one = arith.constant 1 : i32
  %copy = memref.alloca() : memref<i32>
  memref.store %one, %copy[] : memref<i32>
  acc.yield %copy : memref<i32>
} combiner {
^bb0(%lhs: memref<i32>, %rhs: memref<i32>):
  %prime = arith.constant 10007 : i32
  %a = memref.load %lhs[] : memref<i32>
  %b = memref.load %rhs[] : memref<i32>
  %product = arith.muli %a, %b : i32
  %rest = arith.remsi %product, %prime : i32
  memref.store %rest, %lhs[] : memref<i32>
  acc.yield %lhs : memref<i32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1000 = arith.constant 1000 : index
  %c1 = arith.constant 1 : index
  %c37 = arith.constant 37 : index
  %c11 = arith.constant 11 : index
  %c101 = arith.constant 101 : index
  %c8 = arith.constant 8 : index
  %c1_i32 = arith.constant 1 : i32
  %c2 = arith.constant 2 : index
  %c-1_i32 = arith.constant -1 : i32
  %c3_i32 = arith.constant 3 : i32
  %c8_i32 = arith.constant 8 : i32
  %c10007_i32 = arith.constant 10007 : i32
  %c10 = arith.constant 10 : index
  %c4 = arith.constant 4 : index
  %c0_i32 = arith.constant 0 : i32
  %c100 = arith.constant 100 : index
  %c4_i32 = arith.constant 4 : i32
  %c5_i32 = arith.constant 5 : i32
  %c7_i32 = arith.constant 7 : i32
  %c5 = arith.constant 5 : index
  %c20 = arith.constant 20 : index
  %c29_i32 = arith.constant 29 : i32
  %c2_i32 = arith.constant 2 : i32
  %c10_i32 = arith.constant 10 : i32
  // x[i] = (i * 37 + 11) % 101
  %x = memref.alloca() : memref<1000xi32>
  scf.for %i = %c0 to %c1000 step %c1 {
    %0 = arith.muli %i, %c37 : index
    %1 = arith.addi %0, %c11 : index
    %2 = arith.remsi %1, %c101 : index
    %3 = arith.index_cast %2 : index to i32
    memref.store %3, %x[%i] : memref<1000xi32>
  }
  // histogram[i] = 1
  %histogram = memref.alloca() : memref<8xi32>
  scf.for %i = %c0 to %c8 step %c1 {
    memref.store %c1_i32, %histogram[%i] : memref<8xi32>
  }
  // best[i] = -1
  %best = memref.alloca() : memref<2xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    memref.store %c-1_i32, %best[%i] : memref<2xi32>
  }
  %product = memref.alloca() : memref<i32>
  memref.store %c3_i32, %product[] : memref<i32>
  acc.parallel {
    %histogram_red = acc.reduction varPtr(%histogram : memref<8xi32>) recipe(@add_8xi32) -> memref<8xi32> {name = "histogram"}
    %best_red = acc.reduction varPtr(%best : memref<2xi32>) recipe(@argmax) -> memref<2xi32> {name = "best"}
    %product_red = acc.reduction varPtr(%product : memref<i32>) recipe(@mulmod) -> memref<i32> {name = "product"}
    acc.loop gang vector reduction(%histogram_red, %best_red, %product_red : memref<8xi32>, memref<2xi32>, memref<i32>) control(%i : index) = (%c0 : index) to (%c1000 : index) step (%c1 : index) {
      // histogram[x[i] % 8] += x[i]
      %4 = memref.load %x[%i] : memref<1000xi32>
      %5 = arith.remsi %4, %c8_i32 : i32
      %6 = arith.index_cast %5 : i32 to index
      %7 = memref.load %histogram_red[%6] : memref<8xi32>
      %8 = memref.load %x[%i] : memref<1000xi32>
      %9 = arith.addi %7, %8 : i32
      %10 = memref.load %x[%i] : memref<1000xi32>
      %11 = arith.remsi %10, %c8_i32 : i32
      %12 = arith.index_cast %11 : i32 to index
      memref.store %9, %histogram_red[%12] : memref<8xi32>
      // product = product * (x[i] + 1) % 10007
      %13 = memref.load %product_red[] : memref<i32>
      %14 = memref.load %x[%i] : memref<1000xi32>
      %15 = arith.addi %14, %c1_i32 : i32
      %16 = arith.muli %13, %15 : i32
      %17 = arith.remsi %16, %c10007_i32 : i32
      memref.store %17, %product_red[] : memref<i32>
      %18 = memref.load %x[%i] : memref<1000xi32>
      %19 = memref.load %best_red[%c0] : memref<2xi32>
      %20 = arith.cmpi sgt, %18, %19 : i32
      scf.if %20 {
        // best[0] = x[i]
        %21 = memref.load %x[%i] : memref<1000xi32>
        memref.store %21, %best_red[%c0] : memref<2xi32>
        // best[1] = i
        %22 = arith.index_cast %i : index to i32
        memref.store %22, %best_red[%c1] : memref<2xi32>
      }
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  %bins = memref.alloca() : memref<4xi32>
  // rows[i, j] = 0
  %rows = memref.alloca() : memref<10x4xi32>
  scf.for %i = %c0 to %c10 step %c1 {
    scf.for %j = %c0 to %c4 step %c1 {
      memref.store %c0_i32, %rows[%i, %j] : memref<10x4xi32>
    }
  }
  acc.parallel vector_length(%c8_i32 : i32) {
    %bins_priv = acc.private varPtr(%bins : memref<4xi32>) recipe(@private_4xi32) -> memref<4xi32> {name = "bins"}
    acc.loop gang private(%bins_priv : memref<4xi32>) control(%r : index) = (%c0 : index) to (%c10 : index) step (%c1 : index) {
      scf.for %b = %c0 to %c4 step %c1 {
        // bins[b] = 0
        memref.store %c0_i32, %bins_priv[%b] : memref<4xi32>
      }
      %bins_red = acc.reduction varPtr(%bins_priv : memref<4xi32>) recipe(@add_4xi32) -> memref<4xi32> {name = "bins"}
      acc.loop vector reduction(%bins_red : memref<4xi32>) control(%k : index) = (%c0 : index) to (%c100 : index) step (%c1 : index) {
        %23 = arith.muli %r, %c100 : index
        %24 = arith.addi %23, %k : index
        %25 = memref.load %x[%24] : memref<1000xi32>
        // bins[v % 4] += v
        %26 = arith.remsi %25, %c4_i32 : i32
        %27 = arith.index_cast %26 : i32 to index
        %28 = memref.load %bins_red[%27] : memref<4xi32>
        %29 = arith.addi %28, %25 : i32
        %30 = arith.remsi %25, %c4_i32 : i32
        %31 = arith.index_cast %30 : i32 to index
        memref.store %29, %bins_red[%31] : memref<4xi32>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      scf.for %b = %c0 to %c4 step %c1 {
        // rows[r, b] = bins[b]
        %32 = memref.load %bins_priv[%b] : memref<4xi32>
        memref.store %32, %rows[%r, %b] : memref<10x4xi32>
      }
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  %parity = memref.alloca() : memref<i32>
  memref.store %c5_i32, %parity[] : memref<i32>
  %bits = memref.alloca() : memref<i32>
  memref.store %c0_i32, %bits[] : memref<i32>
  %inner = memref.alloca() : memref<i32>
  memref.store %c7_i32, %inner[] : memref<i32>
  %parity_red = acc.reduction varPtr(%parity : memref<i32>) recipe(@xor_i32) -> memref<i32> {name = "parity"}
  acc.parallel num_workers(%c4_i32 : i32) vector_length(%c8_i32 : i32) reduction(%parity_red : memref<i32>) {
    %bits_red = acc.reduction varPtr(%bits : memref<i32>) recipe(@ior_i32) -> memref<i32> {name = "bits"}
    acc.loop gang reduction(%bits_red : memref<i32>) control(%i : index) = (%c0 : index) to (%c10 : index) step (%c1 : index) {
      acc.loop worker control(%j : index) = (%c0 : index) to (%c5 : index) step (%c1 : index) {
        %inner_red = acc.reduction varPtr(%inner : memref<i32>) recipe(@add_i32) -> memref<i32> {name = "inner"}
        acc.loop vector reduction(%inner_red : memref<i32>) control(%k : index) = (%c0 : index) to (%c20 : index) step (%c1 : index) {
          %33 = arith.muli %i, %c100 : index
          %34 = arith.muli %j, %c20 : index
          %35 = arith.addi %33, %34 : index
          %36 = arith.addi %35, %k : index
          %37 = arith.index_cast %36 : index to i32
          // parity ^= x[p] * (p + 1)
          %38 = memref.load %parity_red[] : memref<i32>
          %39 = arith.index_cast %37 : i32 to index
          %40 = memref.load %x[%39] : memref<1000xi32>
          %41 = arith.addi %37, %c1_i32 : i32
          %42 = arith.muli %40, %41 : i32
          %43 = arith.xori %38, %42 : i32
          memref.store %43, %parity_red[] : memref<i32>
          // bits |= 1 << x[p] % 29
          %44 = memref.load %bits_red[] : memref<i32>
          %45 = arith.index_cast %37 : i32 to index
          %46 = memref.load %x[%45] : memref<1000xi32>
          %47 = arith.remsi %46, %c29_i32 : i32
          %48 = arith.shli %c1_i32, %47 : i32
          %49 = arith.ori %44, %48 : i32
          memref.store %49, %bits_red[] : memref<i32>
          // inner += x[p]
          %50 = memref.load %inner_red[] : memref<i32>
          %51 = arith.index_cast %37 : i32 to index
          %52 = memref.load %x[%51] : memref<1000xi32>
          %53 = arith.addi %50, %52 : i32
          memref.store %53, %inner_red[] : memref<i32>
          acc.yield
        } attributes {independent = [#acc.device_type<none>]}
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  %in_order = memref.alloca() : memref<i32>
  memref.store %c2_i32, %in_order[] : memref<i32>
  %in_order_red = acc.reduction varPtr(%in_order : memref<i32>) recipe(@add_i32) -> memref<i32> {name = "in_order"}
  acc.serial reduction(%in_order_red : memref<i32>) {
    // in_order += 10
    %54 = memref.load %in_order_red[] : memref<i32>
    %55 = arith.addi %54, %c10_i32 : i32
    memref.store %55, %in_order_red[] : memref<i32>
    %in_order_red_1 = acc.reduction varPtr(%in_order_red : memref<i32>) recipe(@add_i32) -> memref<i32> {name = "in_order"}
    acc.loop reduction(%in_order_red_1 : memref<i32>) control(%i : index) = (%c0 : index) to (%c100 : index) step (%c1 : index) {
      // in_order += x[i]
      %56 = memref.load %in_order_red_1[] : memref<i32>
      %57 = memref.load %x[%i] : memref<1000xi32>
      %58 = arith.addi %56, %57 : i32
      memref.store %58, %in_order_red_1[] : memref<i32>
      acc.yield
    } attributes {seq = [#acc.device_type<none>]}
    acc.yield
  }
  %59 = memref.cast %histogram : memref<8xi32> to memref<?xi32>
  func.call @print_checksum(%59) : (memref<?xi32>) -> ()
  %60 = memref.cast %best : memref<2xi32> to memref<?xi32>
  func.call @print_checksum(%60) : (memref<?xi32>) -> ()
  %61 = memref.load %product[] : memref<i32>
  vector.print %61 : i32
  %62 = memref.collapse_shape %rows [[0, 1]] : memref<10x4xi32> into memref<40xi32>
  %63 = memref.cast %62 : memref<40xi32> to memref<?xi32>
  func.call @print_checksum(%63) : (memref<?xi32>) -> ()
  %64 = memref.load %parity[] : memref<i32>
  vector.print %64 : i32
  %65 = memref.load %bits[] : memref<i32>
  vector.print %65 : i32
  %66 = memref.load %inner[] : memref<i32>
  vector.print %66 : i32
  %67 = memref.load %in_order[] : memref<i32>
  vector.print %67 : i32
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
