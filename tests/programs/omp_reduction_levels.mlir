// Reductions on teams, parallel and wsloop, by value and by reference, where threads meet at barriers and where they do not;
// per-thread partial sums; firstprivate on a target.

omp.declare_reduction @add_i32 : i32 init {
^bb0(%original: i32):
  %neutral = arith.constant 0 : i32
  omp.yield(%neutral : i32)
} combiner {
^bb0(%a: i32, %b: i32):
  %both = arith.addi %a, %b : i32
  omp.yield(%both : i32)
}

omp.declare_reduction @add_6xi32 : memref<6xi32> alloc {
^bb0(%original: memref<6xi32>):
  %copy = memref.alloc() : memref<6xi32>
  omp.yield(%copy : memref<6xi32>)
} init {
^bb0(%original: memref<6xi32>, %copy: memref<6xi32>):
  %neutral = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %len = arith.constant 6 : index
  scf.for %i = %c0 to %len step %c1 {
    memref.store %neutral, %copy[%i] : memref<6xi32>
  }
  omp.yield(%copy : memref<6xi32>)
} combiner {
^bb0(%lhs: memref<6xi32>, %rhs: memref<6xi32>):
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %len = arith.constant 6 : index
  scf.for %i = %c0 to %len step %c1 {
    %a = memref.load %lhs[%i] : memref<6xi32>
    %b = memref.load %rhs[%i] : memref<6xi32>
    %both = arith.addi %a, %b : i32
    memref.store %both, %lhs[%i] : memref<6xi32>
  }
  omp.yield(%lhs : memref<6xi32>)
}

omp.private {type = firstprivate} @firstprivate_i32 : i32 copy {
^bb0(%from: memref<i32>, %to: memref<i32>):
  memref.copy %from, %to : memref<i32> to memref<i32>
  omp.yield(%to : memref<i32>)
}

omp.private {type = firstprivate} @firstprivate_3xi32 : memref<3xi32> copy {
^bb0(%from: memref<3xi32>, %to: memref<3xi32>):
  memref.copy %from, %to : memref<3xi32> to memref<3xi32>
  omp.yield(%to : memref<3xi32>)
}

omp.declare_reduction @add_f32 : f32 init {
^bb0(%original: f32):
  %neutral = arith.constant 0.0 : f32
  omp.yield(%neutral : f32)
} combiner {
^bb0(%a: f32, %b: f32):
  %both = arith.addf %a, %b : f32
  omp.yield(%both : f32)
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c600 = arith.constant 600 : index
  %c1 = arith.constant 1 : index
  %c13 = arith.constant 13 : index
  %c5 = arith.constant 5 : index
  %c47 = arith.constant 47 : index
  %c1000_i32 = arith.constant 1000 : i32
  %c6 = arith.constant 6 : index
  %c2_i32 = arith.constant 2 : i32
  %c3_i32 = arith.constant 3 : i32
  %c0_i32 = arith.constant 0 : i32
  %c50_i32 = arith.constant 50 : i32
  %c6_i32 = arith.constant 6 : i32
  %c3 = arith.constant 3 : index
  %c40 = arith.constant 40 : index
  %c0_f32 = arith.constant 0.0 : f32
  // x[i] = (i * 13 + 5) % 47
  %x = memref.alloca() : memref<600xi32>
  scf.for %i = %c0 to %c600 step %c1 {
    %0 = arith.muli %i, %c13 : index
    %1 = arith.addi %0, %c5 : index
    %2 = arith.remsi %1, %c47 : index
    %3 = arith.index_cast %2 : index to i32
    memref.store %3, %x[%i] : memref<600xi32>
  }
  %units = memref.alloca() : memref<i32>
  memref.store %c1000_i32, %units[] : memref<i32>
  %units_map = omp.map.info var_ptr(%units : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32> {name = "units"}
  omp.target map_entries(%units_map -> %units_dev : memref<i32>) {
    %c5_i32_t = arith.constant 5 : i32
    %c100_i32_t = arith.constant 100 : i32
    %c7_i32_t = arith.constant 7 : i32
    %c1_i32_t = arith.constant 1 : i32
    omp.teams num_teams(to %c5_i32_t : i32) reduction(@add_i32 %units_dev -> %units_red : memref<i32>) {
      // units += 100
      %4 = memref.load %units_red[] : memref<i32>
      %5 = arith.addi %4, %c100_i32_t : i32
      memref.store %5, %units_red[] : memref<i32>
      omp.parallel num_threads(%c7_i32_t : i32) reduction(@add_i32 %units_red -> %units_red_1 : memref<i32>) {
        // units += 1
        %6 = memref.load %units_red_1[] : memref<i32>
        %7 = arith.addi %6, %c1_i32_t : i32
        memref.store %7, %units_red_1[] : memref<i32>
        omp.terminator
      }
      omp.terminator
    }
    omp.terminator
  }
  // histogram[i] = 2
  %histogram = memref.alloca() : memref<6xi32>
  scf.for %i = %c0 to %c6 step %c1 {
    memref.store %c2_i32, %histogram[%i] : memref<6xi32>
  }
  %x_map = omp.map.info var_ptr(%x : memref<600xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<600xi32> {name = "x"}
  %histogram_map = omp.map.info var_ptr(%histogram : memref<6xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<6xi32> {name = "histogram"}
  omp.target map_entries(%x_map -> %x_dev, %histogram_map -> %histogram_dev : memref<600xi32>, memref<6xi32>) {
    %c0_t = arith.constant 0 : index
    %c600_t = arith.constant 600 : index
    %c1_t = arith.constant 1 : index
    %c6_i32_t = arith.constant 6 : i32
    omp.teams reduction(byref @add_6xi32 %histogram_dev -> %histogram_red : memref<6xi32>) {
      omp.parallel {
        omp.distribute {
          omp.wsloop reduction(byref @add_6xi32 %histogram_red -> %histogram_red_1 : memref<6xi32>) {
            omp.loop_nest (%i) : index = (%c0_t) to (%c600_t) step (%c1_t) {
              // histogram[x[i] % 6] += x[i]
              %8 = memref.load %x_dev[%i] : memref<600xi32>
              %9 = arith.remsi %8, %c6_i32_t : i32
              %10 = arith.index_cast %9 : i32 to index
              %11 = memref.load %histogram_red_1[%10] : memref<6xi32>
              %12 = memref.load %x_dev[%i] : memref<600xi32>
              %13 = arith.addi %11, %12 : i32
              %14 = memref.load %x_dev[%i] : memref<600xi32>
              %15 = arith.remsi %14, %c6_i32_t : i32
              %16 = arith.index_cast %15 : i32 to index
              memref.store %13, %histogram_red_1[%16] : memref<6xi32>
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
  %sum = memref.alloca() : memref<i32>
  memref.store %c3_i32, %sum[] : memref<i32>
  // again[i] = 2
  %again = memref.alloca() : memref<6xi32>
  scf.for %i = %c0 to %c6 step %c1 {
    memref.store %c2_i32, %again[%i] : memref<6xi32>
  }
  %echoes = memref.alloca() : memref<i32>
  memref.store %c0_i32, %echoes[] : memref<i32>
  %mine = memref.alloca() : memref<i32>
  memref.store %c50_i32, %mine[] : memref<i32>
  %gathered = memref.alloca() : memref<i32>
  memref.store %c0_i32, %gathered[] : memref<i32>
  %x_map_1 = omp.map.info var_ptr(%x : memref<600xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<600xi32> {name = "x"}
  %sum_map = omp.map.info var_ptr(%sum : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32> {name = "sum"}
  %again_map = omp.map.info var_ptr(%again : memref<6xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<6xi32> {name = "again"}
  %echoes_map = omp.map.info var_ptr(%echoes : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32> {name = "echoes"}
  %mine_map = omp.map.info var_ptr(%mine : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32> {name = "mine"}
  %gathered_map = omp.map.info var_ptr(%gathered : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32> {name = "gathered"}
  omp.target map_entries(%x_map_1 -> %x_dev, %sum_map -> %sum_dev, %again_map -> %again_dev, %echoes_map -> %echoes_dev, %mine_map -> %mine_dev, %gathered_map -> %gathered_dev : memref<600xi32>, memref<i32>, memref<6xi32>, memref<i32>, memref<i32>, memref<i32>) {
    %c10_i32_t = arith.constant 10 : i32
    %c0_t = arith.constant 0 : index
    %c600_t = arith.constant 600 : index
    %c1_t = arith.constant 1 : index
    %c6_i32_t = arith.constant 6 : i32
    omp.parallel num_threads(%c10_i32_t : i32) private(@firstprivate_i32 %mine_dev -> %mine_priv : memref<i32>) reduction(@add_i32 %echoes_dev -> %echoes_red : memref<i32>) {
      omp.wsloop reduction(@add_i32 %sum_dev -> %sum_red, byref @add_6xi32 %again_dev -> %again_red : memref<i32>, memref<6xi32>) {
        omp.loop_nest (%i) : index = (%c0_t) to (%c600_t) step (%c1_t) {
          // sum += x[i]
          %17 = memref.load %sum_red[] : memref<i32>
          %18 = memref.load %x_dev[%i] : memref<600xi32>
          %19 = arith.addi %17, %18 : i32
          memref.store %19, %sum_red[] : memref<i32>
          // again[x[i] % 6] += x[i]
          %20 = memref.load %x_dev[%i] : memref<600xi32>
          %21 = arith.remsi %20, %c6_i32_t : i32
          %22 = arith.index_cast %21 : i32 to index
          %23 = memref.load %again_red[%22] : memref<6xi32>
          %24 = memref.load %x_dev[%i] : memref<600xi32>
          %25 = arith.addi %23, %24 : i32
          %26 = memref.load %x_dev[%i] : memref<600xi32>
          %27 = arith.remsi %26, %c6_i32_t : i32
          %28 = arith.index_cast %27 : i32 to index
          memref.store %25, %again_red[%28] : memref<6xi32>
          // mine += x[i]
          %29 = memref.load %mine_priv[] : memref<i32>
          %30 = memref.load %x_dev[%i] : memref<600xi32>
          %31 = arith.addi %29, %30 : i32
          memref.store %31, %mine_priv[] : memref<i32>
          omp.yield
        }
      }
      // Every thread sees the finished sum.
      // echoes += sum
      %32 = memref.load %echoes_red[] : memref<i32>
      %33 = memref.load %sum_dev[] : memref<i32>
      %34 = arith.addi %32, %33 : i32
      memref.store %34, %echoes_red[] : memref<i32>
      // atomic: gathered = old + mine
      omp.atomic.update %gathered_dev : memref<i32> {
      ^bb0(%old: i32):
        %35 = memref.load %mine_priv[] : memref<i32>
        %36 = arith.addi %old, %35 : i32
        omp.yield(%36 : i32)
      }
      omp.terminator
    }
    omp.terminator
  }
  %base = memref.alloca() : memref<i32>
  memref.store %c6_i32, %base[] : memref<i32>
  // table[i] = i + 1
  %table = memref.alloca() : memref<3xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    %37 = arith.addi %i, %c1 : index
    %38 = arith.index_cast %37 : index to i32
    memref.store %38, %table[%i] : memref<3xi32>
  }
  // out[i] = 0
  %out = memref.alloca() : memref<40xi32>
  scf.for %i = %c0 to %c40 step %c1 {
    memref.store %c0_i32, %out[%i] : memref<40xi32>
  }
  %mean = memref.alloca() : memref<f32>
  memref.store %c0_f32, %mean[] : memref<f32>
  %out_map = omp.map.info var_ptr(%out : memref<40xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<40xi32> {name = "out"}
  %mean_map = omp.map.info var_ptr(%mean : memref<f32>, f32) map_clauses(tofrom) capture(ByRef) -> memref<f32> {name = "mean"}
  omp.target map_entries(%out_map -> %out_dev, %mean_map -> %mean_dev : memref<40xi32>, memref<f32>) private(@firstprivate_i32 %base -> %base_priv, @firstprivate_3xi32 %table -> %table_priv : memref<i32>, memref<3xi32>) {
    %c1_i32_t = arith.constant 1 : i32
    %c20_i32_t = arith.constant 20 : i32
    %c1_t = arith.constant 1 : index
    %c0_t = arith.constant 0 : index
    %c40_t = arith.constant 40 : index
    %c3_t = arith.constant 3 : index
    // base += 1
    %39 = memref.load %base_priv[] : memref<i32>
    %40 = arith.addi %39, %c1_i32_t : i32
    memref.store %40, %base_priv[] : memref<i32>
    // table[1] = 20
    memref.store %c20_i32_t, %table_priv[%c1_t] : memref<3xi32>
    omp.parallel reduction(@add_f32 %mean_dev -> %mean_red : memref<f32>) {
      omp.wsloop {
        omp.loop_nest (%i) : index = (%c0_t) to (%c40_t) step (%c1_t) {
          // out[i] = base * table[i % 3]
          %41 = memref.load %base_priv[] : memref<i32>
          %42 = arith.remsi %i, %c3_t : index
          %43 = memref.load %table_priv[%42] : memref<3xi32>
          %44 = arith.muli %41, %43 : i32
          memref.store %44, %out_dev[%i] : memref<40xi32>
          // mean += out[i]
          %45 = memref.load %mean_red[] : memref<f32>
          %46 = memref.load %out_dev[%i] : memref<40xi32>
          %47 = arith.sitofp %46 : i32 to f32
          %48 = arith.addf %45, %47 : f32
          memref.store %48, %mean_red[] : memref<f32>
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  %49 = memref.load %units[] : memref<i32>
  vector.print %49 : i32
  %50 = memref.cast %histogram : memref<6xi32> to memref<?xi32>
  func.call @print_checksum(%50) : (memref<?xi32>) -> ()
  %51 = memref.load %sum[] : memref<i32>
  vector.print %51 : i32
  %52 = memref.cast %again : memref<6xi32> to memref<?xi32>
  func.call @print_checksum(%52) : (memref<?xi32>) -> ()
  %53 = memref.load %echoes[] : memref<i32>
  vector.print %53 : i32
  %54 = memref.load %mine[] : memref<i32>
  vector.print %54 : i32
  %55 = memref.load %gathered[] : memref<i32>
  vector.print %55 : i32
  %56 = memref.cast %out : memref<40xi32> to memref<?xi32>
  func.call @print_checksum(%56) : (memref<?xi32>) -> ()
  %57 = memref.load %base[] : memref<i32>
  vector.print %57 : i32
  %58 = memref.cast %table : memref<3xi32> to memref<?xi32>
  func.call @print_checksum(%58) : (memref<?xi32>) -> ()
  %59 = memref.load %mean[] : memref<f32>
  vector.print %59 : f32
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
