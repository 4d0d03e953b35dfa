// Map modifiers, members, `link` globals, tasks, tiles, a guided schedule, and a private copy with all three regions.

memref.global @linked : memref<2xi32> = dense<[1, 2]> {omp.declare_target = #omp.declaretarget<device_type = (any), capture_clause = (link)>}

omp.private {type = firstprivate} @on_the_heap : memref<2xi32> init {
^bb0(%original: memref<2xi32>, %unused: memref<2xi32>):
  %copy = memref.alloc() : memref<2xi32>
  omp.yield(%copy : memref<2xi32>)
} copy {
^bb0(%from: memref<2xi32>, %to: memref<2xi32>):
  memref.copy %from, %to : memref<2xi32> to memref<2xi32>
  omp.yield(%to : memref<2xi32>)
} dealloc {
^bb0(%copy: memref<2xi32>):
  memref.dealloc %copy : memref<2xi32>
  omp.yield
}

func.func @add(%a: memref<2xi32>, %at: index, %amount: i32) {
  %old = memref.load %a[%at] : memref<2xi32>
  %new = arith.addi %old, %amount : i32
  memref.store %new, %a[%at] : memref<2xi32>
  return
}

func.func @print(%a: memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %all = vector.load %a[%c0] : memref<2xi32>, vector<2xi32>
  vector.print %all : vector<2xi32>
  return
}

// A `link` global is on the device only while it is mapped, and a held mapping survives `delete`: ( 111, 2 ).
func.func @held() {
  %c0 = arith.constant 0 : index
  %ten = arith.constant 10 : i32
  %a = memref.get_global @linked : memref<2xi32>
  func.call @add(%a, %c0, %ten) : (memref<2xi32>, index, i32) -> ()
  %hold = omp.map.info var_ptr(%a : memref<2xi32>, i32) map_clauses(ompx_hold, tofrom) capture(ByRef) -> memref<2xi32>
  omp.target_data map_entries(%hold : memref<2xi32>) {
    %delete = omp.map.info var_ptr(%a : memref<2xi32>, i32) map_clauses(delete) capture(ByRef) -> memref<2xi32>
    omp.target_exit_data map_entries(%delete : memref<2xi32>)
    %present = omp.map.info var_ptr(%a : memref<2xi32>, i32) map_clauses(present, to) capture(ByRef) -> memref<2xi32>
    omp.target map_entries(%present -> %unused : memref<2xi32>) {
      %first = arith.constant 0 : index
      %hundred = arith.constant 100 : i32
      %global = memref.get_global @linked : memref<2xi32>
      func.call @add(%global, %first, %hundred) : (memref<2xi32>, index, i32) -> ()
      omp.terminator
    }
    omp.terminator
  }
  func.call @print(%a) : (memref<2xi32>) -> ()
  return
}

// The array that a pointer names is mapped as its member, and two tasks and a task loop add to it: ( 8, 6 ).
func.func @members_and_tasks(%a: memref<2xi32>) {
  %pointer = memref.alloca() : memref<memref<2xi32>>
  memref.store %a, %pointer[] : memref<memref<2xi32>>
  %member = omp.map.info var_ptr(%a : memref<2xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<2xi32>
  %parent = omp.map.info var_ptr(%pointer : memref<memref<2xi32>>, memref<2xi32>) map_clauses(to) capture(ByRef)
      members(%member : [0] : memref<2xi32>) -> memref<memref<2xi32>>
  omp.target map_entries(%parent -> %p : memref<memref<2xi32>>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %one = arith.constant 1 : i32
    %array = memref.load %p[] : memref<memref<2xi32>>
    omp.parallel {
      omp.single {
        omp.taskgroup {
          omp.task depend(taskdependout -> %array : memref<2xi32>) {
            func.call @add(%array, %c1, %one) : (memref<2xi32>, index, i32) -> ()
            omp.terminator
          }
          omp.task depend(taskdependinout -> %array : memref<2xi32>) {
            %second = memref.load %array[%c1] : memref<2xi32>
            func.call @add(%array, %c0, %second) : (memref<2xi32>, index, i32) -> ()
            omp.terminator
          }
          omp.terminator
        }
        omp.taskloop {
          omp.loop_nest (%i) : index = (%c0) to (%c2) step (%c1) {
            func.call @add(%array, %i, %one) : (memref<2xi32>, index, i32) -> ()
            omp.yield
          }
        }
        omp.terminator
      }
      omp.cancel cancellation_construct_type(parallel)
      omp.terminator
    }
    omp.terminator
  }
  func.call @print(%a) : (memref<2xi32>) -> ()
  return
}

// Each of three threads adds 1 to its own a[0], and each of 5 x 7 iterations adds that to the total: 35 * 9.
func.func @guided_tiles(%a: memref<2xi32>) {
  %zero = arith.constant 0 : i32
  %total = memref.alloca() : memref<i32>
  memref.store %zero, %total[] : memref<i32>
  %a_map = omp.map.info var_ptr(%a : memref<2xi32>, i32) map_clauses(close, tofrom) capture(ByRef) -> memref<2xi32>
  %total_map = omp.map.info var_ptr(%total : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32>
  omp.target map_entries(%a_map -> %shared, %total_map -> %sum : memref<2xi32>, memref<i32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c5 = arith.constant 5 : index
    %c7 = arith.constant 7 : index
    %one = arith.constant 1 : i32
    %three = arith.constant 3 : i32
    omp.parallel num_threads(%three : i32) proc_bind(close) private(@on_the_heap %shared -> %own : memref<2xi32>) {
      func.call @add(%own, %c0, %one) : (memref<2xi32>, index, i32) -> ()
      omp.wsloop schedule(guided = %three : i32) {
        omp.loop_nest (%i, %j) : index = (%c0, %c0) to (%c5, %c7) step (%c1, %c1) collapse(2) tiles(2, 3) {
          %amount = memref.load %own[%c0] : memref<2xi32>
          omp.atomic.update memory_order(seq_cst) %sum : memref<i32> {
          ^bb0(%old: i32):
            %new = arith.addi %old, %amount : i32
            omp.yield(%new : i32)
          }
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  %result = memref.load %total[] : memref<i32>
  vector.print %result : i32
  func.call @print(%a) : (memref<2xi32>) -> ()
  return
}

memref.global @array : memref<2xi32> = dense<[2, 4]>

func.func @main() {
  %a = memref.get_global @array : memref<2xi32>
  func.call @held() : () -> ()
  func.call @members_and_tasks(%a) : (memref<2xi32>) -> ()
  func.call @guided_tiles(%a) : (memref<2xi32>) -> ()
  return
}
