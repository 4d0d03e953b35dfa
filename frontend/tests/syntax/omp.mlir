module attributes {
  omp.flags = #omp.flags<debug_kind = 1, assume_teams_oversubscription = true, openmp_device_version = 51>,
  omp.host_ir_filepath = "host.mlir", omp.is_gpu = true, omp.is_target_device = true,
  omp.requires = #omp<clause_requires reverse_offload|unified_address>, omp.target_triples = ["spirv64"],
  omp.version = #omp.version<version = 52>
} {
omp.critical.declare @lock hint(uncontended, speculative)
omp.critical.declare @plain
omp.private {type = private} @p : i32
omp.private {type = firstprivate} @fp : i32 init {
^bb0(%original: memref<i32>, %copy: memref<i32>):
  omp.yield(%copy : memref<i32>)
} copy {
^bb0(%original: memref<i32>, %copy: memref<i32>):
  omp.yield(%copy : memref<i32>)
} dealloc {
^bb0(%copy: memref<i32>):
  omp.yield
}
omp.declare_reduction @add : i32 init {
^bb0(%like: i32):
  omp.yield(%like : i32)
} combiner {
^bb0(%a: i32, %b: i32):
  omp.yield(%a : i32)
} atomic {
^bb0(%a: memref<i32>, %b: memref<i32>):
  omp.yield
} cleanup {
^bb0(%a: i32):
  omp.yield
}
omp.declare_mapper @mapper : i32 {
^bb0(%x: memref<i32>):
  %m = omp.map.info var_ptr(%x : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<i32>
  omp.declare_mapper.info map_entries(%m : memref<i32>)
}
func.func private @assign(memref<i32>, memref<i32>) attributes {omp.declare_target = #omp.declaretarget<device_type = (nohost), capture_clause = (enter)>}

func.func @data(%x: memref<i32>, %a: memref<8xi32>, %n: index, %c: i1, %d: i32, %l: i64) {
  %b = omp.map.bounds lower_bound(%n : index) upper_bound(%n : index) extent(%n : index) stride(%n : index) start_idx(%n : index) {stride_in_bytes = true}
  %to = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(always, close, present, to) capture(ByRef) bounds(%b) -> memref<8xi32> {name = "a"}
  %from = omp.map.info var_ptr(%x : memref<i32>, i32) map_clauses(from) capture(ByCopy) var_ptr_ptr(%x : memref<i32>) mapper(@mapper) -> memref<i32>
  %alloc = omp.map.info var_ptr(%x : memref<i32>, i32) map_clauses(exit_release_or_enter_alloc) capture(ByRef) -> memref<i32>
  %delete = omp.map.info var_ptr(%x : memref<i32>, i32) map_clauses(delete) capture(ByRef) -> memref<i32>
  %rest = omp.map.info var_ptr(%x : memref<i32>, i32) map_clauses(storage, return_param, private, literal, implicit, ompx_hold, attach, attach_always, attach_none, attach_auto, ref_ptr, ref_ptee, ref_ptr_ptee, is_device_ptr) capture(This) -> memref<i32>
  %whole = omp.map.info var_ptr(%x : memref<i32>, i32) map_clauses(tofrom) capture(ByRef) members(%from, %alloc : [0], [1, 2] : memref<i32>, memref<i32>) -> memref<i32> {partial_map = true}
  omp.target_enter_data depend(taskdependin -> %x : memref<i32>, taskdependout -> %x : memref<i32>) device(%d : i32) if(%c) map_entries(%to, %alloc : memref<8xi32>, memref<i32>) nowait
  omp.target_update map_entries(%from : memref<i32>)
  omp.target_data device(%d : i32) if(%c) map_entries(%to : memref<8xi32>) use_device_addr(%alloc -> %address : memref<i32>) use_device_ptr(%from -> %pointer : memref<i32>) {
    omp.terminator
  }
  omp.target device(%d : i32) if(%c) is_device_ptr(%x : memref<i32>) nowait thread_limit(%d : i32) has_device_addr(%alloc -> %address : memref<i32>) map_entries(%whole -> %mapped : memref<i32>) private(@p %x -> %own [map_idx=0], @p %x -> %other : memref<i32>, memref<i32>) private_barrier {
    omp.terminator
  }
  omp.target private(@p %x -> %own : memref<i32>) {
    omp.terminator
  }
  omp.target_exit_data map_entries(%from, %delete : memref<i32>, memref<i32>)
  %one = omp.target_allocmem %d : i32, i64
  %many = omp.target_allocmem %d : i32, f32(%n : index), %n, %n {uniq_name = "many"}
  omp.target_freemem %d, %one : i32, i64
  %tls = omp.threadprivate %x : memref<i32> -> memref<i32>
  omp.allocate_dir (%x : memref<i32>) align(8) allocator(%l)
  return
}

func.func @sharing(%x: memref<i32>, %y: memref<i32>, %n: i32, %c: i1) {
  omp.teams num_teams(%n : i32 to %n : i32) thread_limit(%n : i32) reduction(@add %x -> %sum : memref<i32>) {
    omp.distribute dist_schedule_static dist_schedule_chunk_size(%n : i32) order(reproducible:concurrent) {
      omp.simd aligned(%x : memref<i32> -> 32 : i64) if(%c) nontemporal(%y : memref<i32>) safelen(8) simdlen(4) {
        omp.loop_nest (%i, %j) : i32 = (%n, %n) to (%n, %n) inclusive step (%n, %n) collapse(2) tiles(4, 4) {
          omp.yield
        }
      } {omp.composite}
    } {omp.composite}
    omp.terminator
  }
  omp.teams num_teams( to %n : i32) {
    omp.workdistribute {
      omp.terminator
    }
    omp.terminator
  }
  omp.parallel allocate(%n : i32 -> %x : memref<i32>) if(%c) num_threads(%n : i32) proc_bind(close) private(@fp %y -> %own : memref<i32>) reduction(byref @add %x -> %sum : memref<i32>) {
    omp.wsloop linear(%y = %n : memref<i32>) nowait ordered(0) schedule(dynamic = %n : i32, monotonic, simd) {
      omp.loop_nest (%i) : i32 = (%n) to (%n) step (%n) {
        omp.ordered.region {
          omp.terminator
        }
        omp.yield
      }
    } {linear_var_types = [i32]}
    omp.wsloop ordered(1) schedule(static, simd) {
      omp.loop_nest (%i) : i32 = (%n) to (%n) step (%n) {
        omp.ordered depend_type(dependsink) depend_vec(%i : i32) {doacross_num_loops = 1 : i64}
        omp.yield
      }
    }
    omp.wsloop order(concurrent) schedule(auto) reduction(mod: inscan, @add %y -> %running : memref<i32>) {
      omp.loop_nest (%i) : i32 = (%n) to (%n) step (%n) {
        omp.scan inclusive(%running : memref<i32>)
        omp.yield
      }
    }
    omp.loop bind(parallel) {
      omp.loop_nest (%i) : i32 = (%n) to (%n) step (%n) {
        omp.yield
      }
    }
    omp.sections nowait {
      omp.section {
        omp.terminator
      }
      omp.terminator
    }
    omp.single copyprivate(%x -> @assign : memref<i32>) {
      omp.terminator
    }
    omp.workshare nowait {
      omp.workshare.loop_wrapper {
        omp.loop_nest (%i) : i32 = (%n) to (%n) step (%n) {
          omp.yield
        }
      }
      omp.terminator
    }
    omp.master {
      omp.terminator
    }
    omp.masked filter(%n : i32) {
      omp.terminator
    }
    omp.critical(@lock) {
      omp.terminator
    }
    omp.barrier
    omp.flush(%x : memref<i32>)
    omp.cancel cancellation_construct_type(parallel) if(%c)
    omp.cancellation_point cancellation_construct_type(parallel)
    omp.terminator
  }
  return
}

func.func @atomics(%x: memref<i32>, %v: memref<i32>, %n: i32) {
  omp.atomic.read %v = %x hint(contended) memory_order(acquire) : memref<i32>, memref<i32>, i32
  omp.atomic.write %x = %n hint(none) : memref<i32>, i32
  omp.atomic.capture memory_order(seq_cst) {
    omp.atomic.update %x : memref<i32> {
    ^bb0(%old: i32):
      omp.yield(%n : i32)
    } {atomic_control = #omp.atomic_control<remote_memory = true>}
    omp.atomic.read %v = %x : memref<i32>, memref<i32>, i32
  }
  return
}

func.func @tasks(%x: memref<i32>, %n: i32, %c: i1) {
  omp.taskgroup task_reduction(@add %x -> %sum : memref<i32>) {
    omp.task final(%c) if(%c) mergeable priority(%n : i32) untied detach(%x : memref<i32>) in_reduction(@add %x -> %part : memref<i32>) {
      omp.taskyield
      omp.terminator
    }
    omp.taskloop grainsize(strict, %n : i32) nogroup {
      omp.loop_nest (%i) : i32 = (%n) to (%n) step (%n) {
        omp.yield
      }
    }
    omp.taskloop num_tasks(%n : i32) {
      omp.loop_nest (%i) : i32 = (%n) to (%n) step (%n) {
        omp.yield
      }
    }
    omp.taskwait depend(taskdependinout -> %x : memref<i32>) nowait
    omp.terminator
  }
  return
}

func.func @transformations(%n: i32) {
  %loop = omp.new_cli
  %grid = omp.new_cli
  %tile = omp.new_cli
  omp.canonical_loop(%loop) %i : i32 in range(%n) {
    omp.terminator
  }
  omp.canonical_loop %i : i32 in range(%n) {
    omp.terminator
  }
  omp.tile (%grid, %tile) <- (%loop) sizes(%n : i32)
  omp.unroll_heuristic(%tile)
  return
}
}
