// Heat spreads from the top edge of a plate, for 20 steps. Prints the last step's largest change, and one temperature.
// The plate crosses to the device once and comes back once. Run with --remarks to see how each loop is mapped.

acc.reduction.recipe @max_i32 : memref<i32> reduction_operator <max> init {
^bb0(%original: memref<i32>):
  %copy = memref.alloca() : memref<i32>
  %neutral = arith.constant -2147483648 : i32
  memref.store %neutral, %copy[] : memref<i32>
  acc.yield %copy : memref<i32>
} combiner {
^bb0(%lhs: memref<i32>, %rhs: memref<i32>):
  %a = memref.load %lhs[] : memref<i32>
  %b = memref.load %rhs[] : memref<i32>
  %both = arith.maxsi %a, %b : i32
  memref.store %both, %lhs[] : memref<i32>
  acc.yield %lhs : memref<i32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %c1000_i32 = arith.constant 1000 : i32
  %c20 = arith.constant 20 : index
  %c31 = arith.constant 31 : index
  %c4_i32 = arith.constant 4 : i32
  %c3 = arith.constant 3 : index
  %c16 = arith.constant 16 : index
  // plate[i, j] = 0
  %plate = memref.alloca() : memref<32x32xi32>
  scf.for %i = %c0 to %c32 step %c1 {
    scf.for %j = %c0 to %c32 step %c1 {
      memref.store %c0_i32, %plate[%i, %j] : memref<32x32xi32>
    }
  }
  scf.for %j = %c0 to %c32 step %c1 {
    // plate[0, j] = 1000
    memref.store %c1000_i32, %plate[%c0, %j] : memref<32x32xi32>
  }
  %next = memref.alloca() : memref<32x32xi32>
  %change = memref.alloca() : memref<i32>
  // acc data copy(plate) create(next)
  %plate_dev = acc.copyin varPtr(%plate : memref<32x32xi32>) -> memref<32x32xi32> {dataClause = #acc<data_clause acc_copy>, name = "plate"}
  %next_dev = acc.create varPtr(%next : memref<32x32xi32>) -> memref<32x32xi32> {name = "next"}
  acc.data dataOperands(%plate_dev, %next_dev : memref<32x32xi32>, memref<32x32xi32>) {
    scf.for %step = %c0 to %c20 step %c1 {
      // change = 0
      memref.store %c0_i32, %change[] : memref<i32>
      // The clauses say how this loop is shared.
      acc.parallel {
        %change_red = acc.reduction varPtr(%change : memref<i32>) recipe(@max_i32) -> memref<i32> {name = "change"}
        acc.loop gang vector reduction(%change_red : memref<i32>) control(%i : index, %j : index) = (%c1, %c1 : index, index) to (%c31, %c31 : index, index) step (%c1, %c1 : index, index) {
          // next[i, j] = (plate[i - 1, j] + plate[i + 1, j] + plate[i, j - 1] + plate[i, j + 1]) // 4
          %0 = arith.subi %i, %c1 : index
          %1 = memref.load %plate[%0, %j] : memref<32x32xi32>
          %2 = arith.addi %i, %c1 : index
          %3 = memref.load %plate[%2, %j] : memref<32x32xi32>
          %4 = arith.addi %1, %3 : i32
          %5 = arith.subi %j, %c1 : index
          %6 = memref.load %plate[%i, %5] : memref<32x32xi32>
          %7 = arith.addi %4, %6 : i32
          %8 = arith.addi %j, %c1 : index
          %9 = memref.load %plate[%i, %8] : memref<32x32xi32>
          %10 = arith.addi %7, %9 : i32
          %11 = arith.divsi %10, %c4_i32 : i32
          memref.store %11, %next[%i, %j] : memref<32x32xi32>
          // change = max(change, next[i, j] - plate[i, j])
          %12 = memref.load %change_red[] : memref<i32>
          %13 = memref.load %next[%i, %j] : memref<32x32xi32>
          %14 = memref.load %plate[%i, %j] : memref<32x32xi32>
          %15 = arith.subi %13, %14 : i32
          %16 = arith.maxsi %12, %15 : i32
          memref.store %16, %change_red[] : memref<i32>
          acc.yield
        } attributes {collapse = [2], collapseDeviceType = [#acc.device_type<none>], independent = [#acc.device_type<none>]}
        acc.yield
      }
      // Here Gangplank proves that the iterations are independent.
      acc.kernels {
        acc.loop control(%i : index, %j : index) = (%c1, %c1 : index, index) to (%c31, %c31 : index, index) step (%c1, %c1 : index, index) {
          // plate[i, j] = next[i, j]
          %17 = memref.load %next[%i, %j] : memref<32x32xi32>
          memref.store %17, %plate[%i, %j] : memref<32x32xi32>
          acc.yield
        } attributes {collapse = [2], collapseDeviceType = [#acc.device_type<none>], auto_ = [#acc.device_type<none>]}
        acc.terminator
      }
    }
    acc.terminator
  }
  acc.copyout accPtr(%plate_dev : memref<32x32xi32>) to varPtr(%plate : memref<32x32xi32>) {dataClause = #acc<data_clause acc_copy>, name = "plate"}
  acc.delete accPtr(%next_dev : memref<32x32xi32>) {dataClause = #acc<data_clause acc_create>, name = "next"}
  %18 = memref.load %change[] : memref<i32>
  vector.print %18 : i32
  %19 = memref.load %plate[%c3, %c16] : memref<32x32xi32>
  vector.print %19 : i32
  return
}
