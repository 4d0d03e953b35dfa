// distribute, simd, loop and wsloop alone and nested; dynamic and ordered schedules, linear, sections, tasks, and a simd loop
// that depends on running in order.

omp.private {type = private} @private_i32 : i32

omp.declare_reduction @add_i32 : i32 init {
^bb0(%original: i32):
  %neutral = arith.constant 0 : i32
  omp.yield(%neutral : i32)
} combiner {
^bb0(%a: i32, %b: i32):
  %both = arith.addi %a, %b : i32
  omp.yield(%both : i32)
}

omp.declare_reduction @max_i32 : i32 init {
^bb0(%original: i32):
  %neutral = arith.constant -2147483648 : i32
  omp.yield(%neutral : i32)
} combiner {
^bb0(%a: i32, %b: i32):
  %both = arith.maxsi %a, %b : i32
  omp.yield(%both : i32)
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c600 = arith.constant 600 : index
  %c1 = arith.constant 1 : index
  %c13 = arith.constant 13 : index
  %c5 = arith.constant 5 : index
  %c47 = arith.constant 47 : index
  %c20 = arith.constant 20 : index
  %c0_i32 = arith.constant 0 : i32
  %c12 = arith.constant 12 : index
  %c25 = arith.constant 25 : index
  %c-5_i32 = arith.constant -5 : i32
  %c100 = arith.constant 100 : index
  %c2 = arith.constant 2 : index
  %c30 = arith.constant 30 : index
  %c4_i32 = arith.constant 4 : i32
  %c70 = arith.constant 70 : index
  %c4 = arith.constant 4 : index
  // x[i] = (i * 13 + 5) % 47
  %x = memref.alloca() : memref<600xi32>
  scf.for %i = %c0 to %c600 step %c1 {
    %0 = arith.muli %i, %c13 : index
    %1 = arith.addi %0, %c5 : index
    %2 = arith.remsi %1, %c47 : index
    %3 = arith.index_cast %2 : index to i32
    memref.store %3, %x[%i] : memref<600xi32>
  }
  // rows[i] = 0
  %rows = memref.alloca() : memref<20xi32>
  scf.for %i = %c0 to %c20 step %c1 {
    memref.store %c0_i32, %rows[%i] : memref<20xi32>
  }
  %dot = memref.alloca() : memref<i32>
  %x_map = omp.map.info var_ptr(%x : memref<600xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<600xi32> {name = "x"}
  %rows_map = omp.map.info var_ptr(%rows : memref<20xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<20xi32> {name = "rows"}
  %dot_map = omp.map.info var_ptr(%dot : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32> {name = "dot"}
  omp.target map_entries(%x_map -> %x_dev, %rows_map -> %rows_dev, %dot_map -> %dot_dev : memref<600xi32>, memref<20xi32>, memref<i32>) {
    %c0_t = arith.constant 0 : index
    %c20_t = arith.constant 20 : index
    %c1_t = arith.constant 1 : index
    %c4_i32_t = arith.constant 4 : i32
    %c30_t = arith.constant 30 : index
    omp.teams {
      omp.distribute private(@private_i32 %dot_dev -> %dot_priv : memref<i32>) {
        omp.loop_nest (%r) : index = (%c0_t) to (%c20_t) step (%c1_t) {
          // dot = r
          %4 = arith.index_cast %r : index to i32
          memref.store %4, %dot_priv[] : memref<i32>
          omp.parallel {
            omp.wsloop schedule(dynamic = %c4_i32_t : i32) reduction(@add_i32 %dot_priv -> %dot_red : memref<i32>) {
              omp.simd reduction(@add_i32 %dot_red -> %dot_red_1 : memref<i32>) {
                omp.loop_nest (%k) : index = (%c0_t) to (%c30_t) step (%c1_t) {
                  // dot += x[r * 30 + k]
                  %5 = memref.load %dot_red_1[] : memref<i32>
                  %6 = arith.muli %r, %c30_t : index
                  %7 = arith.addi %6, %k : index
                  %8 = memref.load %x_dev[%7] : memref<600xi32>
                  %9 = arith.addi %5, %8 : i32
                  memref.store %9, %dot_red_1[] : memref<i32>
                  omp.yield
                }
              } {omp.composite}
            } {omp.composite}
            omp.terminator
          }
          // rows[r] = dot
          %10 = memref.load %dot_priv[] : memref<i32>
          memref.store %10, %rows_dev[%r] : memref<20xi32>
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  // grid[i, j] = 0
  %grid = memref.alloca() : memref<12x25xi32>
  scf.for %i = %c0 to %c12 step %c1 {
    scf.for %j = %c0 to %c25 step %c1 {
      memref.store %c0_i32, %grid[%i, %j] : memref<12x25xi32>
    }
  }
  %top = memref.alloca() : memref<i32>
  memref.store %c-5_i32, %top[] : memref<i32>
  %grid_map = omp.map.info var_ptr(%grid : memref<12x25xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<12x25xi32> {name = "grid"}
  %top_map = omp.map.info var_ptr(%top : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32> {name = "top"}
  omp.target map_entries(%grid_map -> %grid_dev, %top_map -> %top_dev : memref<12x25xi32>, memref<i32>) {
    %c0_t = arith.constant 0 : index
    %c12_t = arith.constant 12 : index
    %c1_t = arith.constant 1 : index
    %c25_i32_t = arith.constant 25 : i32
    %c1_i32_t = arith.constant 1 : i32
    %c-1_i32_t = arith.constant -1 : i32
    %c24_t = arith.constant 24 : index
    omp.teams reduction(@max_i32 %top_dev -> %top_red : memref<i32>) {
      omp.loop reduction(@max_i32 %top_red -> %top_red_1 : memref<i32>) {
        omp.loop_nest (%i) : index = (%c0_t) to (%c12_t) step (%c1_t) {
          omp.loop {
            omp.loop_nest (%j) : i32 = (%c25_i32_t) to (%c1_i32_t) inclusive step (%c-1_i32_t) {
              // grid[i, j - 1] += i * j
              %11 = arith.subi %j, %c1_i32_t : i32
              %12 = arith.index_cast %11 : i32 to index
              %13 = memref.load %grid_dev[%i, %12] : memref<12x25xi32>
              %14 = arith.index_cast %i : index to i32
              %15 = arith.muli %14, %j : i32
              %16 = arith.addi %13, %15 : i32
              %17 = arith.subi %j, %c1_i32_t : i32
              %18 = arith.index_cast %17 : i32 to index
              memref.store %16, %grid_dev[%i, %18] : memref<12x25xi32>
              omp.yield
            }
          }
          // top = max(top, grid[i, 24])
          %19 = memref.load %top_red_1[] : memref<i32>
          %20 = memref.load %grid_dev[%i, %c24_t] : memref<12x25xi32>
          %21 = arith.maxsi %19, %20 : i32
          memref.store %21, %top_red_1[] : memref<i32>
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  // lanes[i] = i
  %lanes = memref.alloca() : memref<100xi32>
  scf.for %i = %c0 to %c100 step %c1 {
    %22 = arith.index_cast %i : index to i32
    memref.store %22, %lanes[%i] : memref<100xi32>
  }
  // down[i] = i * 2
  %down = memref.alloca() : memref<100xi32>
  scf.for %i = %c0 to %c100 step %c1 {
    %23 = arith.muli %i, %c2 : index
    %24 = arith.index_cast %23 : index to i32
    memref.store %24, %down[%i] : memref<100xi32>
  }
  %lanes_map = omp.map.info var_ptr(%lanes : memref<100xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<100xi32> {name = "lanes"}
  omp.target map_entries(%lanes_map -> %lanes_dev : memref<100xi32>) {
    %c0_t = arith.constant 0 : index
    %c100_t = arith.constant 100 : index
    %c1_t = arith.constant 1 : index
    %c3_i32_t = arith.constant 3 : i32
    omp.teams {
      omp.distribute {
        omp.simd {
          omp.loop_nest (%i) : index = (%c0_t) to (%c100_t) step (%c1_t) {
            // lanes[i] *= 3
            %25 = memref.load %lanes_dev[%i] : memref<100xi32>
            %26 = arith.muli %25, %c3_i32_t : i32
            memref.store %26, %lanes_dev[%i] : memref<100xi32>
            omp.yield
          }
        } {omp.composite}
      } {omp.composite}
      omp.terminator
    }
    omp.terminator
  }
  %lanes_map_1 = omp.map.info var_ptr(%lanes : memref<100xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<100xi32> {name = "lanes"}
  %down_map = omp.map.info var_ptr(%down : memref<100xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<100xi32> {name = "down"}
  omp.target map_entries(%lanes_map_1 -> %lanes_dev, %down_map -> %down_dev : memref<100xi32>, memref<100xi32>) {
    %c0_t = arith.constant 0 : index
    %c100_t = arith.constant 100 : index
    %c1_t = arith.constant 1 : index
    %c1_i32_t = arith.constant 1 : i32
    %c8_t = arith.constant 8 : index
    omp.simd {
      omp.loop_nest (%i) : index = (%c0_t) to (%c100_t) step (%c1_t) {
        // lanes[i] += 1
        %27 = memref.load %lanes_dev[%i] : memref<100xi32>
        %28 = arith.addi %27, %c1_i32_t : i32
        memref.store %28, %lanes_dev[%i] : memref<100xi32>
        omp.yield
      }
    }
    omp.simd safelen(8) {
      omp.loop_nest (%i) : index = (%c8_t) to (%c100_t) step (%c1_t) {
        // down[i] += down[i - 8]
        %29 = memref.load %down_dev[%i] : memref<100xi32>
        %30 = arith.subi %i, %c8_t : index
        %31 = memref.load %down_dev[%30] : memref<100xi32>
        %32 = arith.addi %29, %31 : i32
        memref.store %32, %down_dev[%i] : memref<100xi32>
        omp.yield
      }
    }
    omp.terminator
  }
  %state = memref.alloca() : memref<i32>
  memref.store %c0_i32, %state[] : memref<i32>
  // prefix[i] = 0
  %prefix = memref.alloca() : memref<30xi32>
  scf.for %i = %c0 to %c30 step %c1 {
    memref.store %c0_i32, %prefix[%i] : memref<30xi32>
  }
  %at = memref.alloca() : memref<i32>
  memref.store %c4_i32, %at[] : memref<i32>
  // spread[i] = 0
  %spread = memref.alloca() : memref<70xi32>
  scf.for %i = %c0 to %c70 step %c1 {
    memref.store %c0_i32, %spread[%i] : memref<70xi32>
  }
  // parts[i] = 0
  %parts = memref.alloca() : memref<4xi32>
  scf.for %i = %c0 to %c4 step %c1 {
    memref.store %c0_i32, %parts[%i] : memref<4xi32>
  }
  %x_map_1 = omp.map.info var_ptr(%x : memref<600xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<600xi32> {name = "x"}
  %state_map = omp.map.info var_ptr(%state : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32> {name = "state"}
  %prefix_map = omp.map.info var_ptr(%prefix : memref<30xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<30xi32> {name = "prefix"}
  %at_map = omp.map.info var_ptr(%at : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32> {name = "at"}
  %spread_map = omp.map.info var_ptr(%spread : memref<70xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<70xi32> {name = "spread"}
  %parts_map = omp.map.info var_ptr(%parts : memref<4xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<4xi32> {name = "parts"}
  omp.target map_entries(%x_map_1 -> %x_dev, %state_map -> %state_dev, %prefix_map -> %prefix_dev, %at_map -> %at_dev, %spread_map -> %spread_dev, %parts_map -> %parts_dev : memref<600xi32>, memref<i32>, memref<30xi32>, memref<i32>, memref<70xi32>, memref<4xi32>) {
    %c8_i32_t = arith.constant 8 : i32
    %c0_t = arith.constant 0 : index
    %c30_t = arith.constant 30 : index
    %c1_t = arith.constant 1 : index
    %c3_i32_t = arith.constant 3 : i32
    %c1000_i32_t = arith.constant 1000 : i32
    %c2_i32_t = arith.constant 2 : i32
    %c2_t = arith.constant 2 : index
    %c1_i32_t = arith.constant 1 : i32
    %c3_t = arith.constant 3 : index
    %c9_i32_t = arith.constant 9 : i32
    omp.parallel num_threads(%c8_i32_t : i32) {
      omp.wsloop ordered(0) {
        omp.loop_nest (%i) : index = (%c0_t) to (%c30_t) step (%c1_t) {
          omp.ordered.region {
            // state = (state * 3 + x[i]) % 1000
            %33 = memref.load %state_dev[] : memref<i32>
            %34 = arith.muli %33, %c3_i32_t : i32
            %35 = memref.load %x_dev[%i] : memref<600xi32>
            %36 = arith.addi %34, %35 : i32
            %37 = arith.remsi %36, %c1000_i32_t : i32
            memref.store %37, %state_dev[] : memref<i32>
            // prefix[i] = state
            %38 = memref.load %state_dev[] : memref<i32>
            memref.store %38, %prefix_dev[%i] : memref<30xi32>
            omp.terminator
          }
          omp.yield
        }
      }
      omp.wsloop linear(%at_dev = %c2_i32_t : memref<i32>) {
        omp.loop_nest (%i) : index = (%c0_t) to (%c30_t) step (%c1_t) {
          // spread[at] = i + 1
          %39 = arith.addi %i, %c1_t : index
          %40 = arith.index_cast %39 : index to i32
          %41 = memref.load %at_dev[] : memref<i32>
          %42 = arith.index_cast %41 : i32 to index
          memref.store %40, %spread_dev[%42] : memref<70xi32>
          // at += 2
          %43 = memref.load %at_dev[] : memref<i32>
          %44 = arith.addi %43, %c2_i32_t : i32
          memref.store %44, %at_dev[] : memref<i32>
          omp.yield
        }
      } {linear_var_types = [i32]}
      omp.sections {
        omp.section {
          // parts[0] += at
          %45 = memref.load %parts_dev[%c0_t] : memref<4xi32>
          %46 = memref.load %at_dev[] : memref<i32>
          %47 = arith.addi %45, %46 : i32
          memref.store %47, %parts_dev[%c0_t] : memref<4xi32>
          omp.terminator
        }
        omp.section {
          // parts[1] += state
          %48 = memref.load %parts_dev[%c1_t] : memref<4xi32>
          %49 = memref.load %state_dev[] : memref<i32>
          %50 = arith.addi %48, %49 : i32
          memref.store %50, %parts_dev[%c1_t] : memref<4xi32>
          omp.terminator
        }
        omp.terminator
      }
      omp.single {
        omp.task {
          // parts[2] += parts[0] + 1
          %51 = memref.load %parts_dev[%c2_t] : memref<4xi32>
          %52 = memref.load %parts_dev[%c0_t] : memref<4xi32>
          %53 = arith.addi %52, %c1_i32_t : i32
          %54 = arith.addi %51, %53 : i32
          memref.store %54, %parts_dev[%c2_t] : memref<4xi32>
          omp.terminator
        }
        omp.taskwait
        omp.terminator
      }
      omp.terminator
    }
    omp.critical {
      // parts[3] += 9
      %55 = memref.load %parts_dev[%c3_t] : memref<4xi32>
      %56 = arith.addi %55, %c9_i32_t : i32
      memref.store %56, %parts_dev[%c3_t] : memref<4xi32>
      omp.terminator
    }
    omp.terminator
  }
  %57 = memref.cast %rows : memref<20xi32> to memref<?xi32>
  func.call @print_checksum(%57) : (memref<?xi32>) -> ()
  %58 = memref.collapse_shape %grid [[0, 1]] : memref<12x25xi32> into memref<300xi32>
  %59 = memref.cast %58 : memref<300xi32> to memref<?xi32>
  func.call @print_checksum(%59) : (memref<?xi32>) -> ()
  %60 = memref.load %top[] : memref<i32>
  vector.print %60 : i32
  %61 = memref.cast %lanes : memref<100xi32> to memref<?xi32>
  func.call @print_checksum(%61) : (memref<?xi32>) -> ()
  %62 = memref.cast %down : memref<100xi32> to memref<?xi32>
  func.call @print_checksum(%62) : (memref<?xi32>) -> ()
  %63 = memref.cast %prefix : memref<30xi32> to memref<?xi32>
  func.call @print_checksum(%63) : (memref<?xi32>) -> ()
  %64 = memref.load %at[] : memref<i32>
  vector.print %64 : i32
  %65 = memref.cast %spread : memref<70xi32> to memref<?xi32>
  func.call @print_checksum(%65) : (memref<?xi32>) -> ()
  %66 = memref.cast %parts : memref<4xi32> to memref<?xi32>
  func.call @print_checksum(%66) : (memref<?xi32>) -> ()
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
