// Team and thread numbers, and which iterations they get under static schedules; master, masked, nested and conditional
// parallel regions, thread_limit, and a target whose if clause keeps it on the host.

func.func private @omp_get_team_num() -> i32

func.func private @omp_get_thread_num() -> i32

func.func private @omp_get_num_teams() -> i32

func.func private @omp_get_num_threads() -> i32

func.func private @omp_in_parallel() -> i32

omp.declare_reduction @add_i32 : i32 init {
^bb0(%original: i32):
  %neutral = arith.constant 0 : i32
  omp.yield(%neutral : i32)
} combiner {
^bb0(%a: i32, %b: i32):
  %both = arith.addi %a, %b : i32
  omp.yield(%both : i32)
}

func.func private @omp_is_initial_device() -> i32

func.func @main() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c0_i32 = arith.constant 0 : i32
  %c50 = arith.constant 50 : index
  %c48 = arith.constant 48 : index
  %c40 = arith.constant 40 : index
  %c90 = arith.constant 90 : index
  %c2 = arith.constant 2 : index
  // who[i, j] = 0
  %who = memref.alloca() : memref<3x5xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    scf.for %j = %c0 to %c5 step %c1 {
      memref.store %c0_i32, %who[%i, %j] : memref<3x5xi32>
    }
  }
  %who_map = omp.map.info var_ptr(%who : memref<3x5xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<3x5xi32> {name = "who"}
  omp.target map_entries(%who_map -> %who_dev : memref<3x5xi32>) {
    %c3_i32_t = arith.constant 3 : i32
    %c5_i32_t = arith.constant 5 : i32
    %c9_i32_t = arith.constant 9 : i32
    %c100_i32_t = arith.constant 100 : i32
    %c10_i32_t = arith.constant 10 : i32
    omp.teams num_teams(to %c3_i32_t : i32) thread_limit(%c5_i32_t : i32) {
      omp.parallel num_threads(%c9_i32_t : i32) {
        // who[omp_get_team_num(), omp_get_thread_num()] += omp_get_num_teams() * 100 + omp_get_num_threads() * 10 + omp_in_parallel()
        %0 = func.call @omp_get_team_num() : () -> i32
        %1 = arith.index_cast %0 : i32 to index
        %2 = func.call @omp_get_thread_num() : () -> i32
        %3 = arith.index_cast %2 : i32 to index
        %4 = memref.load %who_dev[%1, %3] : memref<3x5xi32>
        %5 = func.call @omp_get_num_teams() : () -> i32
        %6 = arith.muli %5, %c100_i32_t : i32
        %7 = func.call @omp_get_num_threads() : () -> i32
        %8 = arith.muli %7, %c10_i32_t : i32
        %9 = arith.addi %6, %8 : i32
        %10 = func.call @omp_in_parallel() : () -> i32
        %11 = arith.addi %9, %10 : i32
        %12 = arith.addi %4, %11 : i32
        %13 = func.call @omp_get_team_num() : () -> i32
        %14 = arith.index_cast %13 : i32 to index
        %15 = func.call @omp_get_thread_num() : () -> i32
        %16 = arith.index_cast %15 : i32 to index
        memref.store %12, %who_dev[%14, %16] : memref<3x5xi32>
        omp.terminator
      }
      omp.terminator
    }
    omp.terminator
  }
  // chunked[i] = 0
  %chunked = memref.alloca() : memref<50xi32>
  scf.for %i = %c0 to %c50 step %c1 {
    memref.store %c0_i32, %chunked[%i] : memref<50xi32>
  }
  // even[i] = 0
  %even = memref.alloca() : memref<48xi32>
  scf.for %i = %c0 to %c48 step %c1 {
    memref.store %c0_i32, %even[%i] : memref<48xi32>
  }
  // marks[i] = 0
  %marks = memref.alloca() : memref<5xi32>
  scf.for %i = %c0 to %c5 step %c1 {
    memref.store %c0_i32, %marks[%i] : memref<5xi32>
  }
  %chunked_map = omp.map.info var_ptr(%chunked : memref<50xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<50xi32> {name = "chunked"}
  %even_map = omp.map.info var_ptr(%even : memref<48xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<48xi32> {name = "even"}
  %marks_map = omp.map.info var_ptr(%marks : memref<5xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<5xi32> {name = "marks"}
  omp.target map_entries(%chunked_map -> %chunked_dev, %even_map -> %even_dev, %marks_map -> %marks_dev : memref<50xi32>, memref<48xi32>, memref<5xi32>) {
    %c6_i32_t = arith.constant 6 : i32
    %c3_i32_t = arith.constant 3 : i32
    %c0_t = arith.constant 0 : index
    %c50_t = arith.constant 50 : index
    %c1_t = arith.constant 1 : index
    %c48_t = arith.constant 48 : index
    %c47_t = arith.constant 47 : index
    %c4_i32_t = arith.constant 4 : i32
    %c2_t = arith.constant 2 : index
    %c1_i32_t = arith.constant 1 : i32
    %c3_t = arith.constant 3 : index
    %c7_i32_t = arith.constant 7 : i32
    %c4_t = arith.constant 4 : index
    omp.parallel num_threads(%c6_i32_t : i32) {
      %17 = func.call @omp_get_thread_num() : () -> i32
      omp.wsloop nowait schedule(static = %c3_i32_t : i32) {
        omp.loop_nest (%i) : index = (%c0_t) to (%c50_t) step (%c1_t) {
          // chunked[i] = me
          memref.store %17, %chunked_dev[%i] : memref<50xi32>
          omp.yield
        }
      }
      omp.wsloop schedule(static) {
        omp.loop_nest (%i) : index = (%c0_t) to (%c48_t) step (%c1_t) {
          // even[i] = me
          memref.store %17, %even_dev[%i] : memref<48xi32>
          omp.yield
        }
      }
      omp.master {
        // marks[0] += even[47] + me
        %18 = memref.load %marks_dev[%c0_t] : memref<5xi32>
        %19 = memref.load %even_dev[%c47_t] : memref<48xi32>
        %20 = arith.addi %19, %17 : i32
        %21 = arith.addi %18, %20 : i32
        memref.store %21, %marks_dev[%c0_t] : memref<5xi32>
        omp.terminator
      }
      omp.masked filter(%c4_i32_t : i32) {
        // marks[1] += me
        %22 = memref.load %marks_dev[%c1_t] : memref<5xi32>
        %23 = arith.addi %22, %17 : i32
        memref.store %23, %marks_dev[%c1_t] : memref<5xi32>
        omp.terminator
      }
      omp.single nowait {
        // marks[2] += 1
        %24 = memref.load %marks_dev[%c2_t] : memref<5xi32>
        %25 = arith.addi %24, %c1_i32_t : i32
        memref.store %25, %marks_dev[%c2_t] : memref<5xi32>
        omp.terminator
      }
      omp.parallel {
        // atomic: marks[3] = old + omp_get_num_threads() + omp_get_thread_num()
        %26 = memref.subview %marks_dev[%c3_t] [1] [1] : memref<5xi32> to memref<i32, strided<[], offset: ?>>
        omp.atomic.update %26 : memref<i32, strided<[], offset: ?>> {
        ^bb0(%old: i32):
          %27 = func.call @omp_get_num_threads() : () -> i32
          %28 = arith.addi %old, %27 : i32
          %29 = func.call @omp_get_thread_num() : () -> i32
          %30 = arith.addi %28, %29 : i32
          omp.yield(%30 : i32)
        }
        omp.terminator
      }
      omp.terminator
    }
    %31 = memref.load %marks_dev[%c2_t] : memref<5xi32>
    %32 = arith.cmpi eq, %31, %c7_i32_t : i32
    omp.parallel if(%32) num_threads(%c4_i32_t : i32) {
      // atomic: marks[4] = old + 1
      %33 = memref.subview %marks_dev[%c4_t] [1] [1] : memref<5xi32> to memref<i32, strided<[], offset: ?>>
      omp.atomic.update %33 : memref<i32, strided<[], offset: ?>> {
      ^bb0(%old: i32):
        %34 = arith.addi %old, %c1_i32_t : i32
        omp.yield(%34 : i32)
      }
      omp.terminator
    }
    omp.terminator
  }
  // teams[i] = 0
  %teams = memref.alloca() : memref<40xi32>
  scf.for %i = %c0 to %c40 step %c1 {
    memref.store %c0_i32, %teams[%i] : memref<40xi32>
  }
  // both[i] = 0
  %both = memref.alloca() : memref<90xi32>
  scf.for %i = %c0 to %c90 step %c1 {
    memref.store %c0_i32, %both[%i] : memref<90xi32>
  }
  %teams_map = omp.map.info var_ptr(%teams : memref<40xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<40xi32> {name = "teams"}
  omp.target map_entries(%teams_map -> %teams_dev : memref<40xi32>) {
    %c3_i32_t = arith.constant 3 : i32
    %c4_i32_t = arith.constant 4 : i32
    %c0_t = arith.constant 0 : index
    %c40_t = arith.constant 40 : index
    %c1_t = arith.constant 1 : index
    omp.teams num_teams(to %c3_i32_t : i32) {
      omp.distribute dist_schedule_static dist_schedule_chunk_size(%c4_i32_t : i32) {
        omp.loop_nest (%i) : index = (%c0_t) to (%c40_t) step (%c1_t) {
          // teams[i] = omp_get_team_num()
          %35 = func.call @omp_get_team_num() : () -> i32
          memref.store %35, %teams_dev[%i] : memref<40xi32>
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  %total = memref.alloca() : memref<i32>
  memref.store %c0_i32, %total[] : memref<i32>
  %both_map = omp.map.info var_ptr(%both : memref<90xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<90xi32> {name = "both"}
  %total_map = omp.map.info var_ptr(%total : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32> {name = "total"}
  omp.target map_entries(%both_map -> %both_dev, %total_map -> %total_dev : memref<90xi32>, memref<i32>) {
    %c2_i32_t = arith.constant 2 : i32
    %c4_i32_t = arith.constant 4 : i32
    %c16_i32_t = arith.constant 16 : i32
    %c0_t = arith.constant 0 : index
    %c90_t = arith.constant 90 : index
    %c1_t = arith.constant 1 : index
    %c10_i32_t = arith.constant 10 : i32
    omp.teams num_teams(to %c2_i32_t : i32) reduction(@add_i32 %total_dev -> %total_red : memref<i32>) {
      omp.parallel num_threads(%c4_i32_t : i32) {
        omp.distribute dist_schedule_static dist_schedule_chunk_size(%c16_i32_t : i32) {
          omp.wsloop schedule(static = %c2_i32_t : i32) reduction(@add_i32 %total_red -> %total_red_1 : memref<i32>) {
            omp.loop_nest (%i) : index = (%c0_t) to (%c90_t) step (%c1_t) {
              // both[i] = omp_get_team_num() * 10 + omp_get_thread_num()
              %36 = func.call @omp_get_team_num() : () -> i32
              %37 = arith.muli %36, %c10_i32_t : i32
              %38 = func.call @omp_get_thread_num() : () -> i32
              %39 = arith.addi %37, %38 : i32
              memref.store %39, %both_dev[%i] : memref<90xi32>
              // total += i
              %40 = memref.load %total_red_1[] : memref<i32>
              %41 = arith.index_cast %i : index to i32
              %42 = arith.addi %40, %41 : i32
              memref.store %42, %total_red_1[] : memref<i32>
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
  // places[i] = 0
  %places = memref.alloca() : memref<2xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    memref.store %c0_i32, %places[%i] : memref<2xi32>
  }
  scf.for %round = %c0 to %c2 step %c1 {
    %place = memref.alloca() : memref<i32>
    memref.store %c0_i32, %place[] : memref<i32>
    %place_map = omp.map.info var_ptr(%place : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32> {name = "place"}
    %43 = arith.cmpi eq, %round, %c1 : index
    omp.target if(%43) map_entries(%place_map -> %place_dev : memref<i32>) {
      %c1_i32_t = arith.constant 1 : i32
      %c5_i32_t = arith.constant 5 : i32
      omp.teams num_teams(to %c1_i32_t : i32) {
        // place = omp_is_initial_device() + 5
        %44 = func.call @omp_is_initial_device() : () -> i32
        %45 = arith.addi %44, %c5_i32_t : i32
        memref.store %45, %place_dev[] : memref<i32>
        omp.terminator
      }
      omp.terminator
    }
    // places[round] = place
    %46 = memref.load %place[] : memref<i32>
    memref.store %46, %places[%round] : memref<2xi32>
  }
  %47 = memref.collapse_shape %who [[0, 1]] : memref<3x5xi32> into memref<15xi32>
  %48 = memref.cast %47 : memref<15xi32> to memref<?xi32>
  func.call @print_checksum(%48) : (memref<?xi32>) -> ()
  %49 = memref.cast %chunked : memref<50xi32> to memref<?xi32>
  func.call @print_checksum(%49) : (memref<?xi32>) -> ()
  %50 = memref.cast %even : memref<48xi32> to memref<?xi32>
  func.call @print_checksum(%50) : (memref<?xi32>) -> ()
  %51 = memref.cast %marks : memref<5xi32> to memref<?xi32>
  func.call @print_checksum(%51) : (memref<?xi32>) -> ()
  %52 = memref.cast %teams : memref<40xi32> to memref<?xi32>
  func.call @print_checksum(%52) : (memref<?xi32>) -> ()
  %53 = memref.cast %both : memref<90xi32> to memref<?xi32>
  func.call @print_checksum(%53) : (memref<?xi32>) -> ()
  %54 = memref.load %total[] : memref<i32>
  vector.print %54 : i32
  %55 = memref.cast %places : memref<2xi32> to memref<?xi32>
  func.call @print_checksum(%55) : (memref<?xi32>) -> ()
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
