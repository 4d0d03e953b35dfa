// Device addresses, scalars that are captured by copy, and `declare target` globals.

memref.global "private" @table : memref<8xi32> = dense<[0, 1, 2, 3, 4, 5, 6, 7]> {omp.declare_target = #omp.declaretarget<device_type = (any), capture_clause = (to)>}

func.func private @add_to_table() {
  omp.target {
    %table = memref.get_global @table : memref<8xi32>
    %at = arith.constant 2 : index
    %amount = arith.constant 10 : i32
    %old = memref.load %table[%at] : memref<8xi32>
    %new = arith.addi %old, %amount : i32
    memref.store %new, %table[%at] : memref<8xi32>
    omp.terminator
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %k5 = arith.constant 5 : i32
  %k20 = arith.constant 20 : i32
  %k50 = arith.constant 50 : i32
  %a = func.call @ramp() : () -> memref<8xi32>
  %a_map = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "a"}
  %a_use = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(return_param) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target_data map_entries(%a_map : memref<8xi32>) use_device_addr(%a_use -> %address : memref<8xi32>) {
    %address_map = omp.map.info var_ptr(%address : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "address"}
    omp.target has_device_addr(%address_map -> %dev : memref<8xi32>) {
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
    omp.terminator
  }
  func.call @show(%a) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
  %a_map1 = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(to) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target_enter_data map_entries(%a_map1 : memref<8xi32>)
  %a_pointer = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(return_param) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target_data use_device_ptr(%a_pointer -> %pointer : memref<8xi32>) {
    %pointer_map = omp.map.info var_ptr(%pointer : memref<8xi32>, i32) map_clauses(to) capture(ByRef) -> memref<8xi32> {name = "pointer"}
    omp.target is_device_ptr(%pointer_map : memref<8xi32>) map_entries(%pointer_map -> %dev : memref<8xi32>) {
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
    omp.terminator
  }
  func.call @show(%a) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
  %a_map2 = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(from) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target_exit_data map_entries(%a_map2 : memref<8xi32>)
  func.call @show(%a) : (memref<8xi32>) -> () // prints ( 3, 4, 5, 6, 7, 8, 9, 10 )
  // A capture by copy takes the host's value, though another is present, and gives nothing back.
  %s = memref.alloca() : memref<i32>
  memref.store %k5, %s[] : memref<i32>
  %s_map3 = omp.map.info var_ptr(%s : memref<i32>, i32) map_clauses(to) capture(ByRef) -> memref<i32> {name = "s"}
  omp.target_enter_data map_entries(%s_map3 : memref<i32>)
  memref.store %k20, %s[] : memref<i32>
  %a_again = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "a"}
  %s_copy = omp.map.info var_ptr(%s : memref<i32>, i32) map_clauses(implicit, to) capture(ByCopy) -> memref<i32> {name = "s"}
  omp.target map_entries(%a_again -> %dev, %s_copy -> %own : memref<8xi32>, memref<i32>) {
    %first = arith.constant 0 : index
    %end = arith.constant 8 : index
    %step = arith.constant 1 : index
    %given = memref.load %own[] : memref<i32>
    %twice = arith.addi %given, %given : i32
    memref.store %twice, %own[] : memref<i32>
    %amount = memref.load %own[] : memref<i32>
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
  func.call @show(%a) : (memref<8xi32>) -> () // prints ( 43, 44, 45, 46, 47, 48, 49, 50 )
  %v4 = memref.load %s[] : memref<i32>
  vector.print %v4 : i32 // prints 20
  %s_map5 = omp.map.info var_ptr(%s : memref<i32>, i32) map_clauses(from) capture(ByRef) -> memref<i32> {name = "s"}
  omp.target_exit_data map_entries(%s_map5 : memref<i32>)
  %v6 = memref.load %s[] : memref<i32>
  vector.print %v6 : i32 // prints 5
  // The global is on the device from the start, and not even `delete` ends that.
  %table = memref.get_global @table : memref<8xi32>
  memref.store %k50, %table[%c0] : memref<8xi32>
  func.call @add_to_table() : () -> ()
  %table_map7 = omp.map.info var_ptr(%table : memref<8xi32>, i32) map_clauses(delete) capture(ByRef) -> memref<8xi32> {name = "table"}
  omp.target_exit_data map_entries(%table_map7 : memref<8xi32>)
  func.call @add_to_table() : () -> ()
  func.call @show(%table) : (memref<8xi32>) -> () // prints ( 50, 1, 2, 3, 4, 5, 6, 7 )
  %table_map8 = omp.map.info var_ptr(%table : memref<8xi32>, i32) map_clauses(from) capture(ByRef) -> memref<8xi32> {name = "table"}
  omp.target_update map_entries(%table_map8 : memref<8xi32>)
  func.call @show(%table) : (memref<8xi32>) -> () // prints ( 0, 1, 22, 3, 4, 5, 6, 7 )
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
