// OpenMP's one reference count, and the map types and modifiers that decide what is copied.

func.func private @add(%a: memref<8xi32>, %by: i32) {
  %cell = memref.alloca() : memref<i32>
  memref.store %by, %cell[] : memref<i32>
  %a_map = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "a"}
  %cell_map = omp.map.info var_ptr(%cell : memref<i32>, i32) map_clauses(implicit, to) capture(ByCopy) -> memref<i32> {name = "cell"}
  omp.target map_entries(%a_map -> %dev, %cell_map -> %copy : memref<8xi32>, memref<i32>) {
    %first = arith.constant 0 : index
    %end = arith.constant 8 : index
    %step = arith.constant 1 : index
    %amount = memref.load %copy[] : memref<i32>
    omp.parallel {
      omp.wsloop {
        omp.loop_nest (%i) : index = (%first) to (%end) step (%step) {
          %old = memref.load %dev[%i] : memref<8xi32>
          %new = arith.addi %old, %amount : i32
          memref.store %new, %dev[%i] : memref<8xi32>
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %k0 = arith.constant 0 : i32
  %k1 = arith.constant 1 : i32
  %k10 = arith.constant 10 : i32
  %true = arith.constant true
  %false = arith.constant false
  // Only the last reference copies back.
  %a = func.call @ramp() : () -> memref<8xi32>
  %a_map1 = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(to) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target_enter_data map_entries(%a_map1 : memref<8xi32>)
  %a_map2 = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target_data map_entries(%a_map2 : memref<8xi32>) {
    func.call @add(%a, %k10) : (memref<8xi32>, i32) -> ()
    omp.terminator
  }
  func.call @show(%a) : (memref<8xi32>) -> () // prints ( 0, 1, 2, 3, 4, 5, 6, 7 )
  %a_map3 = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(from) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target_exit_data map_entries(%a_map3 : memref<8xi32>)
  func.call @show(%a) : (memref<8xi32>) -> () // prints ( 10, 11, 12, 13, 14, 15, 16, 17 )
  // `delete` ends a mapping that a region holds too, so the next launch copies for itself.
  %b = func.call @ramp() : () -> memref<8xi32>
  %b_map4 = omp.map.info var_ptr(%b : memref<8xi32>, i32) map_clauses(to) capture(ByRef) -> memref<8xi32> {name = "b"}
  omp.target_enter_data map_entries(%b_map4 : memref<8xi32>)
  %b_map6 = omp.map.info var_ptr(%b : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "b"}
  omp.target_data map_entries(%b_map6 : memref<8xi32>) {
    func.call @add(%b, %k10) : (memref<8xi32>, i32) -> ()
    %b_map5 = omp.map.info var_ptr(%b : memref<8xi32>, i32) map_clauses(delete) capture(ByRef) -> memref<8xi32> {name = "b"}
    omp.target_exit_data map_entries(%b_map5 : memref<8xi32>)
    func.call @add(%b, %k1) : (memref<8xi32>, i32) -> ()
    func.call @show(%b) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
    omp.terminator
  }
  func.call @show(%b) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
  // `always` copies data that is present. `storage` on exit releases.
  %c = func.call @ramp() : () -> memref<8xi32>
  %c_map7 = omp.map.info var_ptr(%c : memref<8xi32>, i32) map_clauses(storage) capture(ByRef) -> memref<8xi32> {name = "c"}
  omp.target_enter_data map_entries(%c_map7 : memref<8xi32>)
  %c_map8 = omp.map.info var_ptr(%c : memref<8xi32>, i32) map_clauses(always, present, to) capture(ByRef) -> memref<8xi32> {name = "c"}
  omp.target map_entries(%c_map8 -> %dev : memref<8xi32>) {
    %first = arith.constant 0 : index
    %end = arith.constant 8 : index
    %step = arith.constant 1 : index
    %amount = arith.constant 5 : i32
    omp.parallel {
      omp.wsloop {
        omp.loop_nest (%i) : index = (%first) to (%end) step (%step) {
          %old = memref.load %dev[%i] : memref<8xi32>
          %new = arith.addi %old, %amount : i32
          memref.store %new, %dev[%i] : memref<8xi32>
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  func.call @show(%c) : (memref<8xi32>) -> () // prints ( 0, 1, 2, 3, 4, 5, 6, 7 )
  %c_map9 = omp.map.info var_ptr(%c : memref<8xi32>, i32) map_clauses(always, from) capture(ByRef) -> memref<8xi32> {name = "c"}
  omp.target map_entries(%c_map9 -> %dev : memref<8xi32>) {
    %first = arith.constant 0 : index
    %end = arith.constant 8 : index
    %step = arith.constant 1 : index
    %amount = arith.constant 1 : i32
    omp.parallel {
      omp.wsloop {
        omp.loop_nest (%i) : index = (%first) to (%end) step (%step) {
          %old = memref.load %dev[%i] : memref<8xi32>
          %new = arith.addi %old, %amount : i32
          memref.store %new, %dev[%i] : memref<8xi32>
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  func.call @show(%c) : (memref<8xi32>) -> () // prints ( 6, 7, 8, 9, 10, 11, 12, 13 )
  func.call @add(%c, %k1) : (memref<8xi32>, i32) -> ()
  %c_map10 = omp.map.info var_ptr(%c : memref<8xi32>, i32) map_clauses(storage) capture(ByRef) -> memref<8xi32> {name = "c"}
  omp.target_exit_data map_entries(%c_map10 : memref<8xi32>)
  // Updating or leaving absent data does nothing.
  %c_map11 = omp.map.info var_ptr(%c : memref<8xi32>, i32) map_clauses(from) capture(ByRef) -> memref<8xi32> {name = "c"}
  omp.target_update map_entries(%c_map11 : memref<8xi32>)
  %c_map12 = omp.map.info var_ptr(%c : memref<8xi32>, i32) map_clauses(from) capture(ByRef) -> memref<8xi32> {name = "c"}
  omp.target_exit_data map_entries(%c_map12 : memref<8xi32>)
  func.call @show(%c) : (memref<8xi32>) -> () // prints ( 6, 7, 8, 9, 10, 11, 12, 13 )
  // With a false `if`, the directives do nothing.
  %d = func.call @ramp() : () -> memref<8xi32>
  %d_map13 = omp.map.info var_ptr(%d : memref<8xi32>, i32) map_clauses(to) capture(ByRef) -> memref<8xi32> {name = "d"}
  omp.target_enter_data if(%false) map_entries(%d_map13 : memref<8xi32>)
  %d_map14 = omp.map.info var_ptr(%d : memref<8xi32>, i32) map_clauses(to) capture(ByRef) -> memref<8xi32> {name = "d"}
  omp.target_data if(%false) map_entries(%d_map14 : memref<8xi32>) {
    func.call @add(%d, %k1) : (memref<8xi32>, i32) -> ()
    func.call @show(%d) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
    omp.terminator
  }
  %d_map16 = omp.map.info var_ptr(%d : memref<8xi32>, i32) map_clauses(to) capture(ByRef) -> memref<8xi32> {name = "d"}
  omp.target_data if(%true) map_entries(%d_map16 : memref<8xi32>) {
    func.call @add(%d, %k1) : (memref<8xi32>, i32) -> ()
    %d_map15 = omp.map.info var_ptr(%d : memref<8xi32>, i32) map_clauses(from) capture(ByRef) -> memref<8xi32> {name = "d"}
    omp.target_update if(%false) map_entries(%d_map15 : memref<8xi32>)
    omp.terminator
  }
  func.call @show(%d) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
  // map(from: e) map(to: e) counts once, and copies both ways.
  %e = func.call @ramp() : () -> memref<8xi32>
  %e_from = omp.map.info var_ptr(%e : memref<8xi32>, i32) map_clauses(from) capture(ByRef) -> memref<8xi32> {name = "e"}
  %e_to = omp.map.info var_ptr(%e : memref<8xi32>, i32) map_clauses(to) capture(ByRef) -> memref<8xi32> {name = "e"}
  omp.target map_entries(%e_from -> %dev, %e_to -> %same : memref<8xi32>, memref<8xi32>) {
    %first = arith.constant 0 : index
    %end = arith.constant 8 : index
    %step = arith.constant 1 : index
    %amount = arith.constant 4 : i32
    omp.parallel {
      omp.wsloop {
        omp.loop_nest (%i) : index = (%first) to (%end) step (%step) {
          %old = memref.load %dev[%i] : memref<8xi32>
          %new = arith.addi %old, %amount : i32
          memref.store %new, %dev[%i] : memref<8xi32>
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  func.call @show(%e) : (memref<8xi32>) -> () // prints ( 4, 5, 6, 7, 8, 9, 10, 11 )
  // Deferred tasks keep the order of their dependences.
  %f = func.call @ramp() : () -> memref<8xi32>
  %f_map17 = omp.map.info var_ptr(%f : memref<8xi32>, i32) map_clauses(to) capture(ByRef) -> memref<8xi32> {name = "f"}
  omp.target_enter_data depend(taskdependout -> %f : memref<8xi32>) device(%k0 : i32) nowait map_entries(%f_map17 : memref<8xi32>)
  %f_map18 = omp.map.info var_ptr(%f : memref<8xi32>, i32) map_clauses(storage) capture(ByRef) -> memref<8xi32> {name = "f"}
  omp.target depend(taskdependinout -> %f : memref<8xi32>) device(%k0 : i32) nowait map_entries(%f_map18 -> %dev : memref<8xi32>) {
    %first = arith.constant 0 : index
    %end = arith.constant 8 : index
    %step = arith.constant 1 : index
    %amount = arith.constant 2 : i32
    omp.parallel {
      omp.wsloop {
        omp.loop_nest (%i) : index = (%first) to (%end) step (%step) {
          %old = memref.load %dev[%i] : memref<8xi32>
          %new = arith.addi %old, %amount : i32
          memref.store %new, %dev[%i] : memref<8xi32>
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  %f_map19 = omp.map.info var_ptr(%f : memref<8xi32>, i32) map_clauses(from) capture(ByRef) -> memref<8xi32> {name = "f"}
  omp.target_exit_data depend(taskdependin -> %f : memref<8xi32>) nowait map_entries(%f_map19 : memref<8xi32>)
  omp.taskwait
  func.call @show(%f) : (memref<8xi32>) -> () // prints ( 2, 3, 4, 5, 6, 7, 8, 9 )
  // Device 1 is the host: nothing is mapped, and the region changes host memory.
  %f_map20 = omp.map.info var_ptr(%f : memref<8xi32>, i32) map_clauses(to) capture(ByRef) -> memref<8xi32> {name = "f"}
  omp.target_enter_data device(%k1 : i32) map_entries(%f_map20 : memref<8xi32>)
  %f_map21 = omp.map.info var_ptr(%f : memref<8xi32>, i32) map_clauses(to) capture(ByRef) -> memref<8xi32> {name = "f"}
  omp.target device(%k1 : i32) map_entries(%f_map21 -> %dev : memref<8xi32>) {
    %first = arith.constant 0 : index
    %end = arith.constant 8 : index
    %step = arith.constant 1 : index
    %amount = arith.constant 1 : i32
    omp.parallel {
      omp.wsloop {
        omp.loop_nest (%i) : index = (%first) to (%end) step (%step) {
          %old = memref.load %dev[%i] : memref<8xi32>
          %new = arith.addi %old, %amount : i32
          memref.store %new, %dev[%i] : memref<8xi32>
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  func.call @add(%f, %k1) : (memref<8xi32>, i32) -> ()
  func.call @show(%f) : (memref<8xi32>) -> () // prints ( 4, 5, 6, 7, 8, 9, 10, 11 )
  // An implicit map of an array means the section of it that is present.
  %g = func.call @ramp() : () -> memref<8xi32>
  %middle = omp.map.bounds lower_bound(%c3 : index) extent(%c4 : index)
  %g_map23 = omp.map.info var_ptr(%g : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) bounds(%middle) -> memref<8xi32> {name = "g"}
  omp.target_data map_entries(%g_map23 : memref<8xi32>) {
    %g_map22 = omp.map.info var_ptr(%g : memref<8xi32>, i32) map_clauses(implicit, tofrom) capture(ByRef) -> memref<8xi32> {name = "g"}
    omp.target map_entries(%g_map22 -> %dev : memref<8xi32>) {
      %first = arith.constant 3 : index
      %end = arith.constant 7 : index
      %step = arith.constant 1 : index
      %amount = arith.constant 10 : i32
      omp.parallel {
        omp.wsloop {
          omp.loop_nest (%i) : index = (%first) to (%end) step (%step) {
            %old = memref.load %dev[%i] : memref<8xi32>
            %new = arith.addi %old, %amount : i32
            memref.store %new, %dev[%i] : memref<8xi32>
            omp.yield
          }
        }
        omp.terminator
      }
      omp.terminator
    }
    func.call @show(%g) : (memref<8xi32>) -> () // prints ( 0, 1, 2, 3, 4, 5, 6, 7 )
    omp.terminator
  }
  func.call @show(%g) : (memref<8xi32>) -> () // prints ( 0, 1, 2, 13, 14, 15, 16, 7 )
  // update from(h[1:3:2]), then to(h[3:4]).
  %h = func.call @ramp() : () -> memref<8xi32>
  %odd = omp.map.bounds lower_bound(%c1 : index) extent(%c3 : index) stride(%c2 : index)
  %h_map26 = omp.map.info var_ptr(%h : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "h"}
  omp.target_data map_entries(%h_map26 : memref<8xi32>) {
    func.call @add(%h, %k10) : (memref<8xi32>, i32) -> ()
    %h_map24 = omp.map.info var_ptr(%h : memref<8xi32>, i32) map_clauses(from) capture(ByRef) bounds(%odd) -> memref<8xi32> {name = "h"}
    omp.target_update map_entries(%h_map24 : memref<8xi32>)
    func.call @show(%h) : (memref<8xi32>) -> () // prints ( 0, 11, 2, 13, 4, 15, 6, 7 )
    %h_map25 = omp.map.info var_ptr(%h : memref<8xi32>, i32) map_clauses(to) capture(ByRef) bounds(%middle) -> memref<8xi32> {name = "h"}
    omp.target_update map_entries(%h_map25 : memref<8xi32>)
    omp.terminator
  }
  func.call @show(%h) : (memref<8xi32>) -> () // prints ( 10, 11, 12, 13, 4, 15, 6, 17 )
  return
}

// 0, 1, ..., 7.
func.func private @ramp() -> memref<8xi32> {
  %c0 = arith.constant 0 : index
  %a = memref.alloc() : memref<8xi32>
  %values = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7]> : vector<8xi32>
  vector.store %values, %a[%c0] : memref<8xi32>, vector<8xi32>
  return %a : memref<8xi32>
}

func.func private @show(%a: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %values = vector.load %a[%c0] : memref<8xi32>, vector<8xi32>
  vector.print %values : vector<8xi32>
  return
}
