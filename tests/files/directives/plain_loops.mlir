// Directives that only describe loops leave no replicated region, and their accesses are widened like any loop's.
// RUN: gangplank opt %s --split-input-file --convert-acc-to-compute-regions --convert-omp-to-compute-regions \
// RUN:   --lower-data-directives --tile-nests | FileCheck %s --implicit-check-not=gangplank.replicate

acc.firstprivate.recipe @firstprivate_f32 : memref<f32> init {
^bb0(%original: memref<f32>):
  %copy = memref.alloca() : memref<f32>
  acc.yield %copy : memref<f32>
} copy {
^bb0(%from: memref<f32>, %to: memref<f32>):
  memref.copy %from, %to : memref<f32> to memref<f32>
  acc.terminator
}

// CHECK-LABEL: @from_one
// CHECK: vector.load
// CHECK: vector.store
func.func @from_one(%a: memref<?xf32>, %n: i32) {
  %c2_f32 = arith.constant 2.0 : f32
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %scale = memref.alloca() : memref<f32>
  memref.store %c2_f32, %scale[] : memref<f32>
  %temporary = memref.alloca() : memref<f32>
  %scale_priv = acc.firstprivate varPtr(%scale : memref<f32>) recipe(@firstprivate_f32) -> memref<f32> {name = "scale"}
  %temporary_priv = acc.firstprivate varPtr(%temporary : memref<f32>) recipe(@firstprivate_f32) -> memref<f32> {name = "temporary"}
  acc.parallel firstprivate(%scale_priv, %temporary_priv : memref<f32>, memref<f32>) {
    // scale += 1
    %0 = memref.load %scale_priv[] : memref<f32>
    %1 = arith.addf %0, %c1_f32 : f32
    memref.store %1, %scale_priv[] : memref<f32>
    acc.loop gang control(%i : i32) = (%c1_i32 : i32) to (%n : i32) step (%c1_i32 : i32) {
      // temporary = a[i - 1] * scale
      %2 = arith.subi %i, %c1_i32 : i32
      %3 = arith.index_cast %2 : i32 to index
      %4 = memref.load %a[%3] : memref<?xf32>
      %5 = memref.load %scale_priv[] : memref<f32>
      %6 = arith.mulf %4, %5 : f32
      memref.store %6, %temporary_priv[] : memref<f32>
      // a[i - 1] = temporary
      %7 = memref.load %temporary_priv[] : memref<f32>
      %8 = arith.subi %i, %c1_i32 : i32
      %9 = arith.index_cast %8 : i32 to index
      memref.store %7, %a[%9] : memref<?xf32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>], inclusiveUpperbound = array<i1: true>}
    acc.yield
  }
  return
}

// -----

omp.declare_reduction @add_f32 : f32 init {
^bb0(%original: f32):
  %neutral = arith.constant 0.0 : f32
  omp.yield(%neutral : f32)
} combiner {
^bb0(%a: f32, %b: f32):
  %both = arith.addf %a, %b : f32
  omp.yield(%both : f32)
}

// CHECK-LABEL: @sum
// CHECK: par_dim<block_x>
// CHECK: vector.load
// CHECK: scf.reduce(
func.func @sum(%a: memref<4096xf32>, %sum: memref<f32>) {
  %a_map = omp.map.info var_ptr(%a : memref<4096xf32>, f32) map_clauses(tofrom) capture(ByRef) -> memref<4096xf32> {name = "a"}
  %sum_map = omp.map.info var_ptr(%sum : memref<f32>, f32) map_clauses(tofrom) capture(ByRef) -> memref<f32> {name = "sum"}
  omp.target map_entries(%a_map -> %a_dev, %sum_map -> %sum_dev : memref<4096xf32>, memref<f32>) {
    %c4_i32_t = arith.constant 4 : i32
    %c1_i32_t = arith.constant 1 : i32
    %c4096_i32_t = arith.constant 4096 : i32
    omp.teams num_teams(to %c4_i32_t : i32) reduction(@add_f32 %sum_dev -> %sum_red : memref<f32>) {
      omp.parallel {
        omp.distribute {
          omp.wsloop reduction(@add_f32 %sum_red -> %sum_red_1 : memref<f32>) {
            omp.loop_nest (%i) : i32 = (%c1_i32_t) to (%c4096_i32_t) inclusive step (%c1_i32_t) {
              // sum += a[i - 1]
              %0 = memref.load %sum_red_1[] : memref<f32>
              %1 = arith.subi %i, %c1_i32_t : i32
              %2 = arith.index_cast %1 : i32 to index
              %3 = memref.load %a_dev[%2] : memref<4096xf32>
              %4 = arith.addf %0, %3 : f32
              memref.store %4, %sum_red_1[] : memref<f32>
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
  return
}

// -----

// CHECK-LABEL: @oversubscribed
// CHECK-NOT: par_width
// CHECK: vector.load
module attributes {omp.flags = #omp.flags<assume_teams_oversubscription = true>} {
  func.func @oversubscribed(%a: memref<4096xf32>) {
    %a_map = omp.map.info var_ptr(%a : memref<4096xf32>, f32) map_clauses(tofrom) capture(ByRef) -> memref<4096xf32> {name = "a"}
    omp.target map_entries(%a_map -> %a_dev : memref<4096xf32>) {
      %c4_i32_t = arith.constant 4 : i32
      %c1_i32_t = arith.constant 1 : i32
      %c4096_i32_t = arith.constant 4096 : i32
      %c1_f32_t = arith.constant 1.0 : f32
      omp.teams num_teams(to %c4_i32_t : i32) {
        omp.parallel {
          omp.distribute {
            omp.wsloop {
              omp.loop_nest (%i) : i32 = (%c1_i32_t) to (%c4096_i32_t) inclusive step (%c1_i32_t) {
                // a[i - 1] += 1
                %0 = arith.subi %i, %c1_i32_t : i32
                %1 = arith.index_cast %0 : i32 to index
                %2 = memref.load %a_dev[%1] : memref<4096xf32>
                %3 = arith.addf %2, %c1_f32_t : f32
                %4 = arith.subi %i, %c1_i32_t : i32
                %5 = arith.index_cast %4 : i32 to index
                memref.store %3, %a_dev[%5] : memref<4096xf32>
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
    return
  }
}

// -----

// The time loop stays on the host, since nothing else would order the blocks of its sweeps.
// CHECK-LABEL: @sweeps
// CHECK: scf.for
// CHECK: acc.compute_region
// CHECK: par_dims[block_x, thread_x]
func.func @sweeps(%a: memref<9x100xi32>) {
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %c100 = arith.constant 100 : index
  acc.kernels {
    acc.loop control(%i : index) = (%c1 : index) to (%c9 : index) step (%c1 : index) {
      acc.loop control(%j : index) = (%c1 : index) to (%c100 : index) step (%c1 : index) {
        // a[i, j] = a[i - 1, j - 1]
        %0 = arith.subi %i, %c1 : index
        %1 = arith.subi %j, %c1 : index
        %2 = memref.load %a[%0, %1] : memref<9x100xi32>
        memref.store %2, %a[%i, %j] : memref<9x100xi32>
        acc.yield
      } attributes {auto_ = [#acc.device_type<none>]}
      acc.yield
    } attributes {auto_ = [#acc.device_type<none>]}
    acc.terminator
  }
  return
}
