// Each `parallel` of a target has the size that it asks for, even if only the device knows that.

func.func private @omp_get_thread_num() -> i32
func.func private @omp_get_num_threads() -> i32

omp.declare_reduction @add : i32 init {
^bb0(%original: i32):
  %zero = arith.constant 0 : i32
  omp.yield(%zero : i32)
} combiner {
^bb0(%a: i32, %b: i32):
  %both = arith.addi %a, %b : i32
  omp.yield(%both : i32)
}

// Counts the team, and has it share a loop that notes who ran each iteration.
func.func @run_team(%size: i32, %count: memref<i32>, %owners: memref<3x8xi32>, %row: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %one = arith.constant 1 : i32
  %ten = arith.constant 10 : i32
  omp.parallel num_threads(%size : i32) reduction(@add %count -> %own : memref<i32>) {
    memref.store %one, %own[] : memref<i32>
    omp.wsloop schedule(static = %one : i32) {
      omp.loop_nest (%i) : index = (%c0) to (%c8) step (%c1) {
        %thread = func.call @omp_get_thread_num() : () -> i32
        memref.store %thread, %owners[%row, %i] : memref<3x8xi32>
        omp.yield
      }
    }
    omp.wsloop {
      omp.loop_nest (%i) : index = (%c0) to (%c8) step (%c1) {
        %threads = func.call @omp_get_num_threads() : () -> i32
        %tens = arith.muli %threads, %ten : i32
        %thread = memref.load %owners[%row, %i] : memref<3x8xi32>
        %both = arith.addi %tens, %thread : i32
        memref.store %both, %owners[%row, %i] : memref<3x8xi32>
        omp.yield
      }
    }
    omp.terminator
  }
  return
}

func.func @main() {
  %zero = arith.constant 0 : i32
  %count = memref.alloca() : memref<i32>
  memref.store %zero, %count[] : memref<i32>
  %owners = memref.alloca() : memref<3x8xi32>
  %count_map = omp.map.info var_ptr(%count : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32>
  %owners_map = omp.map.info var_ptr(%owners : memref<3x8xi32>, i32) map_clauses(from) capture(ByRef) -> memref<3x8xi32>
  omp.target map_entries(%count_map -> %n, %owners_map -> %o : memref<i32>, memref<3x8xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %two = arith.constant 2 : i32
    %five = arith.constant 5 : i32
    func.call @run_team(%two, %n, %o, %c0) : (i32, memref<i32>, memref<3x8xi32>, index) -> ()
    func.call @run_team(%five, %n, %o, %c1) : (i32, memref<i32>, memref<3x8xi32>, index) -> ()
    %so_far = memref.load %n[] : memref<i32>
    func.call @run_team(%so_far, %n, %o, %c2) : (i32, memref<i32>, memref<3x8xi32>, index) -> ()
    omp.terminator
  }
  %total = memref.load %count[] : memref<i32>
  vector.print %total : i32
  %c0 = arith.constant 0 : index
  %all = vector.transfer_read %owners[%c0, %c0], %zero : memref<3x8xi32>, vector<3x8xi32>
  vector.print %all : vector<3x8xi32>
  return
}
