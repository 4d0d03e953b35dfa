// Threads that cooperate within each team: a shared tile between barriers, in a distribute loop and in replicated teams;
// teams and threads of default number; a multi-block parallel region; and a target inside host OpenMP.

omp.declare_reduction @add_i32 : i32 init {
^bb0(%original: i32):
  %neutral = arith.constant 0 : i32
  omp.yield(%neutral : i32)
} combiner {
^bb0(%a: i32, %b: i32):
  %both = arith.addi %a, %b : i32
  omp.yield(%both : i32)
}

func.func private @omp_get_thread_num() -> i32

func.func private @omp_get_team_num() -> i32

func.func private @omp_get_num_threads() -> i32

func.func private @omp_get_num_teams() -> i32

func.func @main() {
  %c0 = arith.constant 0 : index
  %c640 = arith.constant 640 : index
  %c1 = arith.constant 1 : index
  %c11 = arith.constant 11 : index
  %c3 = arith.constant 3 : index
  %c31 = arith.constant 31 : index
  %c0_i32 = arith.constant 0 : i32
  %c300 = arith.constant 300 : index
  %c6 = arith.constant 6 : index
  %c100_i32 = arith.constant 100 : i32
  // x[i] = (i * 11 + 3) % 31
  %x = memref.alloca() : memref<640xi32>
  scf.for %i = %c0 to %c640 step %c1 {
    %0 = arith.muli %i, %c11 : index
    %1 = arith.addi %0, %c3 : index
    %2 = arith.remsi %1, %c31 : index
    %3 = arith.index_cast %2 : index to i32
    memref.store %3, %x[%i] : memref<640xi32>
  }
  // mirrored[i] = 0
  %mirrored = memref.alloca() : memref<640xi32>
  scf.for %i = %c0 to %c640 step %c1 {
    memref.store %c0_i32, %mirrored[%i] : memref<640xi32>
  }
  %total = memref.alloca() : memref<i32>
  memref.store %c0_i32, %total[] : memref<i32>
  %x_map = omp.map.info var_ptr(%x : memref<640xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<640xi32> {name = "x"}
  %mirrored_map = omp.map.info var_ptr(%mirrored : memref<640xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<640xi32> {name = "mirrored"}
  %total_map = omp.map.info var_ptr(%total : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32> {name = "total"}
  omp.target map_entries(%x_map -> %x_dev, %mirrored_map -> %mirrored_dev, %total_map -> %total_dev : memref<640xi32>, memref<640xi32>, memref<i32>) {
    %c0_t = arith.constant 0 : index
    %c40_t = arith.constant 40 : index
    %c1_t = arith.constant 1 : index
    %c16_i32_t = arith.constant 16 : i32
    %c16_t = arith.constant 16 : index
    %c15_i32_t = arith.constant 15 : i32
    omp.teams reduction(@add_i32 %total_dev -> %total_red : memref<i32>) {
      omp.distribute {
        omp.loop_nest (%block) : index = (%c0_t) to (%c40_t) step (%c1_t) {
          %tile = memref.alloca() : memref<16xi32>
          omp.parallel num_threads(%c16_i32_t : i32) reduction(@add_i32 %total_red -> %total_red_1 : memref<i32>) {
            %4 = func.call @omp_get_thread_num() : () -> i32
            // tile[me] = x[block * 16 + me]
            %5 = arith.muli %block, %c16_t : index
            %6 = arith.index_cast %5 : index to i32
            %7 = arith.addi %6, %4 : i32
            %8 = arith.index_cast %7 : i32 to index
            %9 = memref.load %x_dev[%8] : memref<640xi32>
            %10 = arith.index_cast %4 : i32 to index
            memref.store %9, %tile[%10] : memref<16xi32>
            omp.barrier
            // mirrored[block * 16 + me] = tile[15 - me]
            %11 = arith.subi %c15_i32_t, %4 : i32
            %12 = arith.index_cast %11 : i32 to index
            %13 = memref.load %tile[%12] : memref<16xi32>
            %14 = arith.muli %block, %c16_t : index
            %15 = arith.index_cast %14 : index to i32
            %16 = arith.addi %15, %4 : i32
            %17 = arith.index_cast %16 : i32 to index
            memref.store %13, %mirrored_dev[%17] : memref<640xi32>
            // total += tile[me] * me
            %18 = memref.load %total_red_1[] : memref<i32>
            %19 = arith.index_cast %4 : i32 to index
            %20 = memref.load %tile[%19] : memref<16xi32>
            %21 = arith.muli %20, %4 : i32
            %22 = arith.addi %18, %21 : i32
            memref.store %22, %total_red_1[] : memref<i32>
            omp.terminator
          }
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  // covered[i] = 0
  %covered = memref.alloca() : memref<300xi32>
  scf.for %i = %c0 to %c300 step %c1 {
    memref.store %c0_i32, %covered[%i] : memref<300xi32>
  }
  %sizes = memref.alloca() : memref<i32>
  memref.store %c0_i32, %sizes[] : memref<i32>
  %covered_map = omp.map.info var_ptr(%covered : memref<300xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<300xi32> {name = "covered"}
  %sizes_map = omp.map.info var_ptr(%sizes : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32> {name = "sizes"}
  omp.target map_entries(%covered_map -> %covered_dev, %sizes_map -> %sizes_dev : memref<300xi32>, memref<i32>) {
    %c300_t = arith.constant 300 : index
    %c0_i32_t = arith.constant 0 : i32
    %c5_i32_t = arith.constant 5 : i32
    omp.teams reduction(@add_i32 %sizes_dev -> %sizes_red : memref<i32>) {
      omp.parallel {
        %23 = func.call @omp_get_team_num() : () -> i32
        %24 = func.call @omp_get_num_threads() : () -> i32
        %25 = arith.muli %23, %24 : i32
        %26 = func.call @omp_get_thread_num() : () -> i32
        %27 = arith.addi %25, %26 : i32
        %28 = func.call @omp_get_num_teams() : () -> i32
        %29 = func.call @omp_get_num_threads() : () -> i32
        %30 = arith.muli %28, %29 : i32
        %31 = arith.index_cast %27 : i32 to index
        %32 = arith.index_cast %30 : i32 to index
        scf.for %i = %31 to %c300_t step %32 {
          // covered[i] += i
          %33 = memref.load %covered_dev[%i] : memref<300xi32>
          %34 = arith.index_cast %i : index to i32
          %35 = arith.addi %33, %34 : i32
          memref.store %35, %covered_dev[%i] : memref<300xi32>
        }
        omp.terminator
      }
      %36 = func.call @omp_get_team_num() : () -> i32
      %37 = arith.cmpi eq, %36, %c0_i32_t : i32
      scf.if %37 {
        // sizes += 5
        %38 = memref.load %sizes_red[] : memref<i32>
        %39 = arith.addi %38, %c5_i32_t : i32
        memref.store %39, %sizes_red[] : memref<i32>
      }
      omp.terminator
    }
    omp.terminator
  }
  // sums[i] = 0
  %sums = memref.alloca() : memref<3xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    memref.store %c0_i32, %sums[%i] : memref<3xi32>
  }
  %x_map_1 = omp.map.info var_ptr(%x : memref<640xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<640xi32> {name = "x"}
  %sums_map = omp.map.info var_ptr(%sums : memref<3xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<3xi32> {name = "sums"}
  omp.target map_entries(%x_map_1 -> %x_dev, %sums_map -> %sums_dev : memref<640xi32>, memref<3xi32>) {
    %c3_i32_t = arith.constant 3 : i32
    %c12_i32_t = arith.constant 12 : i32
    %c0_i32_t = arith.constant 0 : i32
    %c0_t = arith.constant 0 : index
    %c2_t = arith.constant 2 : index
    %c1_t = arith.constant 1 : index
    %c100_t = arith.constant 100 : index
    %c100_i32_t = arith.constant 100 : i32
    %c2_i32_t = arith.constant 2 : i32
    omp.teams num_teams(to %c3_i32_t : i32) thread_limit(%c12_i32_t : i32) {
      %sum = memref.alloca() : memref<i32>
      memref.store %c0_i32_t, %sum[] : memref<i32>
      %40 = func.call @omp_get_team_num() : () -> i32
      omp.parallel {
        scf.for %round = %c0_t to %c2_t step %c1_t {
          omp.wsloop reduction(@add_i32 %sum -> %sum_red : memref<i32>) {
            omp.loop_nest (%i) : index = (%c0_t) to (%c100_t) step (%c1_t) {
              // sum += x[team * 100 + i]
              %41 = memref.load %sum_red[] : memref<i32>
              %42 = arith.muli %40, %c100_i32_t : i32
              %43 = arith.index_cast %i : index to i32
              %44 = arith.addi %42, %43 : i32
              %45 = arith.index_cast %44 : i32 to index
              %46 = memref.load %x_dev[%45] : memref<640xi32>
              %47 = arith.addi %41, %46 : i32
              memref.store %47, %sum_red[] : memref<i32>
              omp.yield
            }
          }
          omp.single {
            // sum *= 2
            %48 = memref.load %sum[] : memref<i32>
            %49 = arith.muli %48, %c2_i32_t : i32
            memref.store %49, %sum[] : memref<i32>
            omp.terminator
          }
        }
        omp.terminator
      }
      // sums[team] = sum
      %50 = memref.load %sum[] : memref<i32>
      %51 = arith.index_cast %40 : i32 to index
      memref.store %50, %sums_dev[%51] : memref<3xi32>
      omp.terminator
    }
    omp.terminator
  }
  // odd[i] = 0
  %odd = memref.alloca() : memref<6xi32>
  scf.for %i = %c0 to %c6 step %c1 {
    memref.store %c0_i32, %odd[%i] : memref<6xi32>
  }
  omp.parallel {
    omp.single {
      %odd_map = omp.map.info var_ptr(%odd : memref<6xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<6xi32> {name = "odd"}
      omp.target map_entries(%odd_map -> %odd_dev : memref<6xi32>) {
        %c6_i32_t = arith.constant 6 : i32
        %c2_i32_t = arith.constant 2 : i32
        %c1_i32_t = arith.constant 1 : i32
        %c1_t = arith.constant 1 : index
        %c3_t = arith.constant 3 : index
        %c5_t = arith.constant 5 : index
        %c0_t = arith.constant 0 : index
        omp.parallel num_threads(%c6_i32_t : i32) {
          %52 = func.call @omp_get_thread_num() : () -> i32
          %53 = arith.remsi %52, %c2_i32_t : i32
          %54 = arith.cmpi eq, %53, %c1_i32_t : i32
          cf.cond_br %54, ^write, ^meet
          ^write:
          // odd[me] = me
          %55 = arith.index_cast %52 : i32 to index
          memref.store %52, %odd_dev[%55] : memref<6xi32>
          cf.br ^meet
          ^meet:
          omp.barrier
          omp.master {
            // odd[0] = odd[1] + odd[3] + odd[5]
            %56 = memref.load %odd_dev[%c1_t] : memref<6xi32>
            %57 = memref.load %odd_dev[%c3_t] : memref<6xi32>
            %58 = arith.addi %56, %57 : i32
            %59 = memref.load %odd_dev[%c5_t] : memref<6xi32>
            %60 = arith.addi %58, %59 : i32
            memref.store %60, %odd_dev[%c0_t] : memref<6xi32>
            omp.terminator
          }
          omp.terminator
        }
        omp.terminator
      }
      omp.terminator
    }
    omp.wsloop {
      omp.loop_nest (%i) : index = (%c0) to (%c6) step (%c1) {
        // odd[i] += 100
        %61 = memref.load %odd[%i] : memref<6xi32>
        %62 = arith.addi %61, %c100_i32 : i32
        memref.store %62, %odd[%i] : memref<6xi32>
        omp.yield
      }
    }
    omp.terminator
  }
  %63 = memref.cast %mirrored : memref<640xi32> to memref<?xi32>
  func.call @print_checksum(%63) : (memref<?xi32>) -> ()
  %64 = memref.load %total[] : memref<i32>
  vector.print %64 : i32
  %65 = memref.cast %covered : memref<300xi32> to memref<?xi32>
  func.call @print_checksum(%65) : (memref<?xi32>) -> ()
  %66 = memref.load %sizes[] : memref<i32>
  vector.print %66 : i32
  %67 = memref.cast %sums : memref<3xi32> to memref<?xi32>
  func.call @print_checksum(%67) : (memref<?xi32>) -> ()
  %68 = memref.cast %odd : memref<6xi32> to memref<?xi32>
  func.call @print_checksum(%68) : (memref<?xi32>) -> ()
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
