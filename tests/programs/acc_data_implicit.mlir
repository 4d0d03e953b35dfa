// Variables that no clause of the construct names: scalars, declared globals, pointers and device addresses.

memref.global "private" @table : memref<8xi32> = dense<[0, 1, 2, 3, 4, 5, 6, 7]> {acc.declare = #acc.declare<dataClause = acc_copyin>}
memref.global "private" @offset : memref<i32> = dense<100> {acc.declare = #acc.declare<dataClause = acc_copyin>}

acc.global_ctor @table_ctor {
  %table = memref.get_global @table : memref<8xi32>
  %table_dev = acc.copyin varPtr(%table : memref<8xi32>) -> memref<8xi32> {structured = false, name = "table"}
  %token = acc.declare_enter dataOperands(%table_dev : memref<8xi32>)
  acc.terminator
}

acc.global_dtor @table_dtor {
  %table = memref.get_global @table : memref<8xi32>
  %table_dev = acc.getdeviceptr varPtr(%table : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copyin>, structured = false, name = "table"}
  acc.declare_exit dataOperands(%table_dev : memref<8xi32>)
  acc.delete accPtr(%table_dev : memref<8xi32>) {structured = false}
  acc.terminator
}

acc.routine @look_up_routine func(@look_up) seq
func.func private @look_up(%i: index) -> i32 attributes {acc.routine_info = #acc.routine_info<[@look_up_routine]>} {
  %table = memref.get_global @table : memref<8xi32>
  %offset = memref.get_global @offset : memref<i32>
  %entry = memref.load %table[%i] : memref<8xi32>
  %amount = memref.load %offset[] : memref<i32>
  %sum = arith.addi %entry, %amount : i32
  return %sum : i32
}

func.func private @tabulate(%a: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  acc.parallel {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%c8 : index) step (%c1 : index) {
      %value = func.call @look_up(%i) : (index) -> i32
      memref.store %value, %a[%i] : memref<8xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// No clause names `a`, so it is copied both ways unless it is present.
func.func private @add(%a: memref<8xi32>, %amount: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  acc.parallel {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%c8 : index) step (%c1 : index) {
      %old = memref.load %a[%i] : memref<8xi32>
      %new = arith.addi %old, %amount : i32
      memref.store %new, %a[%i] : memref<8xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %k0 = arith.constant 0 : i32
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %k5 = arith.constant 5 : i32
  %k30 = arith.constant 30 : i32
  %k50 = arith.constant 50 : i32
  %k90 = arith.constant 90 : i32
  %k200 = arith.constant 200 : i32
  // A scalar is firstprivate in `serial` and `parallel`, and copied in `kernels` or where a data region names it.
  %a = func.call @ramp() : () -> memref<8xi32>
  %s = memref.alloca() : memref<i32>
  memref.store %k5, %s[] : memref<i32>
  acc.serial {
    %old = memref.load %s[] : memref<i32>
    %new = arith.addi %old, %k1 : i32
    memref.store %new, %s[] : memref<i32>
    %own = memref.load %s[] : memref<i32>
    memref.store %own, %a[%c0] : memref<8xi32>
    acc.yield
  }
  func.call @show(%a) : (memref<8xi32>) -> () // prints ( 6, 1, 2, 3, 4, 5, 6, 7 )
  %v1 = memref.load %s[] : memref<i32>
  vector.print %v1 : i32 // prints 5
  acc.kernels {
    %old = memref.load %s[] : memref<i32>
    %new = arith.addi %old, %k2 : i32
    memref.store %new, %s[] : memref<i32>
    acc.terminator
  }
  %v2 = memref.load %s[] : memref<i32>
  vector.print %v2 : i32 // prints 7
  %s_dev = acc.copyin varPtr(%s : memref<i32>) -> memref<i32> {dataClause = #acc<data_clause acc_copy>, name = "s"}
  acc.data dataOperands(%s_dev : memref<i32>) {
    acc.serial {
      %old = memref.load %s[] : memref<i32>
      %new = arith.addi %old, %k3 : i32
      memref.store %new, %s[] : memref<i32>
      acc.yield
    }
    %v3 = memref.load %s[] : memref<i32>
    vector.print %v3 : i32 // prints 7
    acc.terminator
  }
  acc.copyout accPtr(%s_dev : memref<i32>) to varPtr(%s : memref<i32>)
  %v4 = memref.load %s[] : memref<i32>
  vector.print %v4 : i32 // prints 10
  // Declared globals were copied when the program started, and change only by `update`.
  %table = memref.get_global @table : memref<8xi32>
  %offset = memref.get_global @offset : memref<i32>
  memref.store %k50, %table[%c1] : memref<8xi32>
  memref.store %k200, %offset[] : memref<i32>
  %table_dev5 = acc.getdeviceptr varPtr(%table : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_delete>, structured = false, name = "table"}
  acc.exit_data dataOperands(%table_dev5 : memref<8xi32>) attributes {finalize}
  acc.delete accPtr(%table_dev5 : memref<8xi32>) {structured = false}
  func.call @tabulate(%a) : (memref<8xi32>) -> ()
  func.call @show(%a) : (memref<8xi32>) -> () // prints ( 100, 101, 102, 103, 104, 105, 106, 107 )
  %table_dev6 = acc.update_device varPtr(%table : memref<8xi32>) -> memref<8xi32> {structured = false, name = "table"}
  acc.update dataOperands(%table_dev6 : memref<8xi32>)
  %offset_dev7 = acc.update_device varPtr(%offset : memref<i32>) -> memref<i32> {structured = false, name = "offset"}
  acc.update dataOperands(%offset_dev7 : memref<i32>)
  func.call @tabulate(%a) : (memref<8xi32>) -> ()
  func.call @show(%a) : (memref<8xi32>) -> () // prints ( 200, 250, 202, 203, 204, 205, 206, 207 )
  // declare copy(b), for a part of this function.
  %b = func.call @ramp() : () -> memref<8xi32>
  %b_dev = acc.copyin varPtr(%b : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copy>, name = "b"}
  %token = acc.declare_enter dataOperands(%b_dev : memref<8xi32>)
  func.call @add(%b, %k1) : (memref<8xi32>, i32) -> ()
  func.call @show(%b) : (memref<8xi32>) -> () // prints ( 0, 1, 2, 3, 4, 5, 6, 7 )
  acc.declare_exit token(%token) dataOperands(%b_dev : memref<8xi32>)
  acc.copyout accPtr(%b_dev : memref<8xi32>) to varPtr(%b : memref<8xi32>)
  func.call @show(%b) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
  // pair[1][i] = pair[0][i] + 30, through attached pointers.
  %x = func.call @ramp() : () -> memref<8xi32>
  %y = func.call @ramp() : () -> memref<8xi32>
  %pair = memref.alloca() : memref<2xmemref<8xi32>>
  memref.store %x, %pair[%c0] : memref<2xmemref<8xi32>>
  memref.store %y, %pair[%c1] : memref<2xmemref<8xi32>>
  %pair_dev8 = acc.copyin varPtr(%pair : memref<2xmemref<8xi32>>) -> memref<2xmemref<8xi32>> {structured = false, name = "pair"}
  acc.enter_data dataOperands(%pair_dev8 : memref<2xmemref<8xi32>>)
  %x_dev9 = acc.copyin varPtr(%x : memref<8xi32>) -> memref<8xi32> {structured = false, name = "x"}
  acc.enter_data dataOperands(%x_dev9 : memref<8xi32>)
  %y_dev10 = acc.create varPtr(%y : memref<8xi32>) -> memref<8xi32> {structured = false, name = "y"}
  acc.enter_data dataOperands(%y_dev10 : memref<8xi32>)
  %pair_dev11 = acc.attach varPtr(%pair : memref<2xmemref<8xi32>>) -> memref<2xmemref<8xi32>> {structured = false, name = "pair"}
  acc.enter_data dataOperands(%pair_dev11 : memref<2xmemref<8xi32>>)
  memref.store %k90, %x[%c0] : memref<8xi32>
  %pair_dev = acc.present varPtr(%pair : memref<2xmemref<8xi32>>) -> memref<2xmemref<8xi32>> {name = "pair"}
  acc.parallel dataOperands(%pair_dev : memref<2xmemref<8xi32>>) {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%c8 : index) step (%c1 : index) {
      %from = memref.load %pair_dev[%c0] : memref<2xmemref<8xi32>>
      %to = memref.load %pair_dev[%c1] : memref<2xmemref<8xi32>>
      %old = memref.load %from[%i] : memref<8xi32>
      %new = arith.addi %old, %k30 : i32
      memref.store %new, %to[%i] : memref<8xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.delete accPtr(%pair_dev : memref<2xmemref<8xi32>>)
  func.call @show(%y) : (memref<8xi32>) -> () // prints ( 0, 1, 2, 3, 4, 5, 6, 7 )
  %attached = acc.getdeviceptr varPtr(%pair : memref<2xmemref<8xi32>>) -> memref<2xmemref<8xi32>> {dataClause = #acc<data_clause acc_detach>, structured = false, name = "pair"}
  acc.exit_data dataOperands(%attached : memref<2xmemref<8xi32>>)
  acc.detach accPtr(%attached : memref<2xmemref<8xi32>>) {structured = false}
  %y_dev12 = acc.getdeviceptr varPtr(%y : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copyout>, structured = false, name = "y"}
  acc.exit_data dataOperands(%y_dev12 : memref<8xi32>)
  acc.copyout accPtr(%y_dev12 : memref<8xi32>) to varPtr(%y : memref<8xi32>) {structured = false}
  %pair_dev13 = acc.getdeviceptr varPtr(%pair : memref<2xmemref<8xi32>>) -> memref<2xmemref<8xi32>> {dataClause = #acc<data_clause acc_delete>, structured = false, name = "pair"}
  acc.exit_data dataOperands(%pair_dev13 : memref<2xmemref<8xi32>>)
  acc.delete accPtr(%pair_dev13 : memref<2xmemref<8xi32>>) {structured = false}
  func.call @show(%y) : (memref<8xi32>) -> () // prints ( 30, 31, 32, 33, 34, 35, 36, 37 )
  // `host_data` gives the device address of x, to a plain parallel loop and to `deviceptr`.
  %x_address = acc.use_device varPtr(%x : memref<8xi32>) -> memref<8xi32> {name = "x"}
  acc.host_data dataOperands(%x_address : memref<8xi32>) {
    scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
      %old = memref.load %x_address[%i] : memref<8xi32>
      %new = arith.addi %old, %k1 : i32
      memref.store %new, %x_address[%i] : memref<8xi32>
    }
    %x_pointer = acc.deviceptr varPtr(%x_address : memref<8xi32>) -> memref<8xi32> {name = "x_address"}
    acc.parallel dataOperands(%x_pointer : memref<8xi32>) {
      acc.loop gang vector control(%i : index) = (%c0 : index) to (%c8 : index) step (%c1 : index) {
        %old = memref.load %x_pointer[%i] : memref<8xi32>
        %new = arith.addi %old, %k2 : i32
        memref.store %new, %x_pointer[%i] : memref<8xi32>
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    }
    acc.terminator
  }
  func.call @show(%x) : (memref<8xi32>) -> () // prints ( 90, 1, 2, 3, 4, 5, 6, 7 )
  %x_dev14 = acc.getdeviceptr varPtr(%x : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copyout>, structured = false, name = "x"}
  acc.exit_data dataOperands(%x_dev14 : memref<8xi32>)
  acc.copyout accPtr(%x_dev14 : memref<8xi32>) to varPtr(%x : memref<8xi32>) {structured = false}
  func.call @show(%x) : (memref<8xi32>) -> () // prints ( 3, 4, 5, 6, 7, 8, 9, 10 )
  // Under `if_present`, absent data keeps its host address.
  %x_absent = acc.use_device varPtr(%x : memref<8xi32>) -> memref<8xi32> {name = "x"}
  acc.host_data dataOperands(%x_absent : memref<8xi32>) {
    memref.store %k0, %x_absent[%c0] : memref<8xi32>
    acc.terminator
  } attributes {ifPresent}
  func.call @show(%x) : (memref<8xi32>) -> () // prints ( 0, 4, 5, 6, 7, 8, 9, 10 )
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
