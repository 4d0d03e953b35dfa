// Gang, worker and vector routines called on the device and on the host, a bound routine, acc_on_device, the self clause,
// and atomic reads, writes, captures and updates that the hardware has no instruction for.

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

func.func private @acc_on_device(i32) -> i32

acc.private.recipe @private_i32 : memref<i32> init {
^bb0(%original: memref<i32>):
  %copy = memref.alloca() : memref<i32>
  acc.yield %copy : memref<i32>
}

acc.routine @row_routine func(@scale_row) vector
acc.routine @plane_routine func(@scale_plane) worker
acc.routine @all_routine func(@scale_all) gang
acc.routine @where_routine func(@where) bind(@where_on_device) seq

func.func @scale_row(%a: memref<4x6x20xi32>, %i: index, %j: index) attributes {acc.routine_info = #acc.routine_info<[@row_routine]>} {
  %c0 = arith.constant 0 : index
  %c20 = arith.constant 20 : index
  %c1 = arith.constant 1 : index
  %c2_i32 = arith.constant 2 : i32
  %c1_i32 = arith.constant 1 : i32
  acc.loop vector control(%k : index) = (%c0 : index) to (%c20 : index) step (%c1 : index) {
    // a[i, j, k] = a[i, j, k] * 2 + 1
    %0 = memref.load %a[%i, %j, %k] : memref<4x6x20xi32>
    %1 = arith.muli %0, %c2_i32 : i32
    %2 = arith.addi %1, %c1_i32 : i32
    memref.store %2, %a[%i, %j, %k] : memref<4x6x20xi32>
    acc.yield
  } attributes {independent = [#acc.device_type<none>]}
  return
}

func.func @scale_plane(%a: memref<4x6x20xi32>, %i: index) attributes {acc.routine_info = #acc.routine_info<[@plane_routine]>} {
  %c0 = arith.constant 0 : index
  %c6 = arith.constant 6 : index
  %c1 = arith.constant 1 : index
  acc.loop worker control(%j : index) = (%c0 : index) to (%c6 : index) step (%c1 : index) {
    func.call @scale_row(%a, %i, %j) : (memref<4x6x20xi32>, index, index) -> ()
    acc.yield
  } attributes {independent = [#acc.device_type<none>]}
  return
}

func.func @scale_all(%a: memref<4x6x20xi32>) attributes {acc.routine_info = #acc.routine_info<[@all_routine]>} {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c1 = arith.constant 1 : index
  acc.loop gang control(%i : index) = (%c0 : index) to (%c4 : index) step (%c1 : index) {
    func.call @scale_plane(%a, %i) : (memref<4x6x20xi32>, index) -> ()
    acc.yield
  } attributes {independent = [#acc.device_type<none>]}
  return
}

func.func @where() -> i32 attributes {acc.routine_info = #acc.routine_info<[@where_routine]>} {
  %c10_i32 = arith.constant 10 : i32
  return %c10_i32 : i32
}

func.func @where_on_device() -> i32 {
  %c20_i32 = arith.constant 20 : i32
  return %c20_i32 : i32
}

func.func @where_twice() -> i32 {
  %c2_i32 = arith.constant 2 : i32
  %0 = func.call @where() : () -> i32
  %1 = arith.muli %0, %c2_i32 : i32
  return %1 : i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %c20 = arith.constant 20 : index
  %c3_i32 = arith.constant 3 : i32
  %c2 = arith.constant 2 : index
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c2_i32 = arith.constant 2 : i32
  %c50 = arith.constant 50 : index
  %c3 = arith.constant 3 : index
  %c101 = arith.constant 101 : index
  %c100 = arith.constant 100 : index
  %c1009_i32 = arith.constant 1009 : i32
  %c5_i32 = arith.constant 5 : i32
  // a[i, j, k] = i + j * k
  %a = memref.alloca() : memref<4x6x20xi32>
  scf.for %i = %c0 to %c4 step %c1 {
    scf.for %j = %c0 to %c6 step %c1 {
      scf.for %k = %c0 to %c20 step %c1 {
        %0 = arith.muli %j, %k : index
        %1 = arith.addi %i, %0 : index
        %2 = arith.index_cast %1 : index to i32
        memref.store %2, %a[%i, %j, %k] : memref<4x6x20xi32>
      }
    }
  }
  acc.parallel num_gangs({%c3_i32 : i32}) {
    func.call @scale_all(%a) : (memref<4x6x20xi32>) -> ()
    acc.yield
  }
  func.call @scale_all(%a) : (memref<4x6x20xi32>) -> ()
  // places[i] = 0
  %places = memref.alloca() : memref<2xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    memref.store %c0_i32, %places[%i] : memref<2xi32>
  }
  %sum = memref.alloca() : memref<i32>
  memref.store %c1_i32, %sum[] : memref<i32>
  scf.for %round = %c0 to %c2 step %c1 {
    %3 = arith.cmpi eq, %round, %c0 : index
    %sum_red = acc.reduction varPtr(%sum : memref<i32>) recipe(@add_i32) -> memref<i32> {name = "sum"}
    acc.parallel self(%3) reduction(%sum_red : memref<i32>) {
      // places[round] = where_twice() + acc_on_device(2)
      %4 = func.call @where_twice() : () -> i32
      %5 = func.call @acc_on_device(%c2_i32) : (i32) -> i32
      %6 = arith.addi %4, %5 : i32
      memref.store %6, %places[%round] : memref<2xi32>
      %sum_red_1 = acc.reduction varPtr(%sum_red : memref<i32>) recipe(@add_i32) -> memref<i32> {name = "sum"}
      acc.loop gang vector reduction(%sum_red_1 : memref<i32>) control(%i : index) = (%c0 : index) to (%c50 : index) step (%c1 : index) {
        // sum += i
        %7 = memref.load %sum_red_1[] : memref<i32>
        %8 = arith.index_cast %i : index to i32
        %9 = arith.addi %7, %8 : i32
        memref.store %9, %sum_red_1[] : memref<i32>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    }
  }
  // cells[i] = 1
  %cells = memref.alloca() : memref<3xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    memref.store %c1_i32, %cells[%i] : memref<3xi32>
  }
  %slot = memref.alloca() : memref<i32>
  memref.store %c0_i32, %slot[] : memref<i32>
  %got = memref.alloca() : memref<i32>
  // handed[i] = 0
  %handed = memref.alloca() : memref<101xi32>
  scf.for %i = %c0 to %c101 step %c1 {
    memref.store %c0_i32, %handed[%i] : memref<101xi32>
  }
  %slot_dev = acc.copyin varPtr(%slot : memref<i32>) -> memref<i32> {dataClause = #acc<data_clause acc_copy>, name = "slot"}
  acc.parallel dataOperands(%slot_dev : memref<i32>) {
    %got_priv = acc.private varPtr(%got : memref<i32>) recipe(@private_i32) -> memref<i32> {name = "got"}
    acc.loop gang vector private(%got_priv : memref<i32>) control(%i : index) = (%c0 : index) to (%c100 : index) step (%c1 : index) {
      // atomic: cells[0] = old * 3 % 1009
      %10 = memref.subview %cells[%c0] [1] [1] : memref<3xi32> to memref<i32, strided<[], offset: ?>>
      acc.atomic.update %10 : memref<i32, strided<[], offset: ?>> {
      ^bb0(%old: i32):
        %11 = arith.muli %old, %c3_i32 : i32
        %12 = arith.remsi %11, %c1009_i32 : i32
        acc.yield %12 : i32
      }
      // atomic: cells[1] = 5 - old
      %13 = memref.subview %cells[%c1] [1] [1] : memref<3xi32> to memref<i32, strided<[], offset: ?>>
      acc.atomic.update %13 : memref<i32, strided<[], offset: ?>> {
      ^bb0(%old: i32):
        %14 = arith.subi %c5_i32, %old : i32
        acc.yield %14 : i32
      }
      // atomic: cells[2] = old - i
      %15 = memref.subview %cells[%c2] [1] [1] : memref<3xi32> to memref<i32, strided<[], offset: ?>>
      acc.atomic.update %15 : memref<i32, strided<[], offset: ?>> {
      ^bb0(%old: i32):
        %16 = arith.index_cast %i : index to i32
        %17 = arith.subi %old, %16 : i32
        acc.yield %17 : i32
      }
      // Each value that passes through the slot is taken out once, but for the last.
      %18 = arith.addi %i, %c1 : index
      %19 = arith.index_cast %18 : index to i32
      acc.atomic.capture {
      acc.atomic.read %got_priv = %slot_dev : memref<i32>, memref<i32>, i32
      acc.atomic.write %slot_dev = %19 : memref<i32>, i32
      }
      // handed[got] += 1
      %20 = memref.load %got_priv[] : memref<i32>
      %21 = arith.index_cast %20 : i32 to index
      %22 = memref.load %handed[%21] : memref<101xi32>
      %23 = arith.addi %22, %c1_i32 : i32
      %24 = memref.load %got_priv[] : memref<i32>
      %25 = arith.index_cast %24 : i32 to index
      memref.store %23, %handed[%25] : memref<101xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.copyout accPtr(%slot_dev : memref<i32>) to varPtr(%slot : memref<i32>) {dataClause = #acc<data_clause acc_copy>, name = "slot"}
  %got_priv_1 = acc.private varPtr(%got : memref<i32>) recipe(@private_i32) -> memref<i32> {name = "got"}
  acc.serial private(%got_priv_1 : memref<i32>) {
    acc.atomic.read %got_priv_1 = %slot : memref<i32>, memref<i32>, i32
    // handed[got] += 1
    %26 = memref.load %got_priv_1[] : memref<i32>
    %27 = arith.index_cast %26 : i32 to index
    %28 = memref.load %handed[%27] : memref<101xi32>
    %29 = arith.addi %28, %c1_i32 : i32
    %30 = memref.load %got_priv_1[] : memref<i32>
    %31 = arith.index_cast %30 : i32 to index
    memref.store %29, %handed[%31] : memref<101xi32>
    acc.yield
  }
  %32 = memref.collapse_shape %a [[0, 1, 2]] : memref<4x6x20xi32> into memref<480xi32>
  %33 = memref.cast %32 : memref<480xi32> to memref<?xi32>
  func.call @print_checksum(%33) : (memref<?xi32>) -> ()
  %34 = memref.cast %places : memref<2xi32> to memref<?xi32>
  func.call @print_checksum(%34) : (memref<?xi32>) -> ()
  %35 = memref.load %sum[] : memref<i32>
  vector.print %35 : i32
  %36 = memref.cast %cells : memref<3xi32> to memref<?xi32>
  func.call @print_checksum(%36) : (memref<?xi32>) -> ()
  %37 = memref.cast %handed : memref<101xi32> to memref<?xi32>
  func.call @print_checksum(%37) : (memref<?xi32>) -> ()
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
