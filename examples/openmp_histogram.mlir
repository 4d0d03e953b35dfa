// The sum of 10,000 values by a reduction, and their histogram by atomic updates, in one
// `target teams distribute parallel for`. Prints the sum and the four bins.

omp.declare_reduction @add_i32 : i32 init {
^bb0(%original: i32):
  %neutral = arith.constant 0 : i32
  omp.yield(%neutral : i32)
} combiner {
^bb0(%a: i32, %b: i32):
  %both = arith.addi %a, %b : i32
  omp.yield(%both : i32)
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c10000 = arith.constant 10000 : index
  %c1 = arith.constant 1 : index
  %c97 = arith.constant 97 : index
  %c4 = arith.constant 4 : index
  %c0_i32 = arith.constant 0 : i32
  // values[i] = i * i % 97
  %values = memref.alloca() : memref<10000xi32>
  scf.for %i = %c0 to %c10000 step %c1 {
    %0 = arith.muli %i, %i : index
    %1 = arith.remsi %0, %c97 : index
    %2 = arith.index_cast %1 : index to i32
    memref.store %2, %values[%i] : memref<10000xi32>
  }
  // bins[i] = 0
  %bins = memref.alloca() : memref<4xi32>
  scf.for %i = %c0 to %c4 step %c1 {
    memref.store %c0_i32, %bins[%i] : memref<4xi32>
  }
  %sum = memref.alloca() : memref<i32>
  memref.store %c0_i32, %sum[] : memref<i32>
  %values_map = omp.map.info var_ptr(%values : memref<10000xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<10000xi32> {name = "values"}
  %bins_map = omp.map.info var_ptr(%bins : memref<4xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<4xi32> {name = "bins"}
  %sum_map = omp.map.info var_ptr(%sum : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32> {name = "sum"}
  omp.target map_entries(%values_map -> %values_dev, %bins_map -> %bins_dev, %sum_map -> %sum_dev : memref<10000xi32>, memref<4xi32>, memref<i32>) {
    %c0_t = arith.constant 0 : index
    %c10000_t = arith.constant 10000 : index
    %c1_t = arith.constant 1 : index
    %c25_i32_t = arith.constant 25 : i32
    %c1_i32_t = arith.constant 1 : i32
    omp.teams reduction(@add_i32 %sum_dev -> %sum_red : memref<i32>) {
      omp.parallel {
        omp.distribute {
          omp.wsloop reduction(@add_i32 %sum_red -> %sum_red_1 : memref<i32>) {
            omp.loop_nest (%i) : index = (%c0_t) to (%c10000_t) step (%c1_t) {
              %3 = memref.load %values_dev[%i] : memref<10000xi32>
              // sum += value
              %4 = memref.load %sum_red_1[] : memref<i32>
              %5 = arith.addi %4, %3 : i32
              memref.store %5, %sum_red_1[] : memref<i32>
              // atomic: bins[value // 25] = old + 1
              %6 = arith.divsi %3, %c25_i32_t : i32
              %7 = arith.index_cast %6 : i32 to index
              %8 = memref.subview %bins_dev[%7] [1] [1] : memref<4xi32> to memref<i32, strided<[], offset: ?>>
              omp.atomic.update %8 : memref<i32, strided<[], offset: ?>> {
              ^bb0(%old: i32):
                %9 = arith.addi %old, %c1_i32_t : i32
                omp.yield(%9 : i32)
              }
              omp.yield
            }
          } {omp.composite}
        } {omp.composite}
        omp.terminator
      } {omp.composite}
      omp.terminator
    }
    omp.terminator
  }
  %10 = memref.load %sum[] : memref<i32>
  vector.print %10 : i32
  scf.for %bin = %c0 to %c4 step %c1 {
    %11 = memref.load %bins[%bin] : memref<4xi32>
    vector.print %11 : i32
  }
  return
}
