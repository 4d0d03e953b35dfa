// Structured and dynamic reference counts, and the clauses and modifiers that decide what is copied.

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
  %k4 = arith.constant 4 : i32
  %k5 = arith.constant 5 : i32
  %k9 = arith.constant 9 : i32
  %k10 = arith.constant 10 : i32
  %k50 = arith.constant 50 : i32
  %true = arith.constant true
  %false = arith.constant false
  // `exit data` leaves data that a region holds; the end of the region copies it.
  %a = func.call @ramp() : () -> memref<8xi32>
  %a_dev1 = acc.copyin varPtr(%a : memref<8xi32>) -> memref<8xi32> {structured = false, name = "a"}
  acc.enter_data dataOperands(%a_dev1 : memref<8xi32>)
  %a_dev = acc.copyin varPtr(%a : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copy>, name = "a"}
  acc.data dataOperands(%a_dev : memref<8xi32>) {
    func.call @add(%a, %k10) : (memref<8xi32>, i32) -> ()
    %a_dev2 = acc.getdeviceptr varPtr(%a : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copyout>, structured = false, name = "a"}
    acc.exit_data dataOperands(%a_dev2 : memref<8xi32>)
    acc.copyout accPtr(%a_dev2 : memref<8xi32>) to varPtr(%a : memref<8xi32>) {structured = false}
    func.call @show(%a) : (memref<8xi32>) -> () // prints ( 0, 1, 2, 3, 4, 5, 6, 7 )
    %a_dev3 = acc.getdeviceptr varPtr(%a : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copyout>, structured = false, name = "a"}
    acc.exit_data dataOperands(%a_dev3 : memref<8xi32>)
    acc.copyout accPtr(%a_dev3 : memref<8xi32>) to varPtr(%a : memref<8xi32>) {structured = false}
    func.call @add(%a, %k10) : (memref<8xi32>, i32) -> ()
    acc.terminator
  }
  acc.copyout accPtr(%a_dev : memref<8xi32>) to varPtr(%a : memref<8xi32>)
  func.call @show(%a) : (memref<8xi32>) -> () // prints ( 20, 21, 22, 23, 24, 25, 26, 27 )
  // `finalize` gives up both dynamic references. Leaving again does nothing.
  %b = func.call @ramp() : () -> memref<8xi32>
  %b_dev4 = acc.copyin varPtr(%b : memref<8xi32>) -> memref<8xi32> {structured = false, name = "b"}
  acc.enter_data dataOperands(%b_dev4 : memref<8xi32>)
  %b_dev5 = acc.create varPtr(%b : memref<8xi32>) -> memref<8xi32> {structured = false, name = "b"}
  acc.enter_data dataOperands(%b_dev5 : memref<8xi32>)
  func.call @add(%b, %k1) : (memref<8xi32>, i32) -> ()
  %b_dev6 = acc.getdeviceptr varPtr(%b : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copyout>, structured = false, name = "b"}
  acc.exit_data dataOperands(%b_dev6 : memref<8xi32>) attributes {finalize}
  acc.copyout accPtr(%b_dev6 : memref<8xi32>) to varPtr(%b : memref<8xi32>) {structured = false}
  func.call @show(%b) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
  %b_dev7 = acc.getdeviceptr varPtr(%b : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copyout>, structured = false, name = "b"}
  acc.exit_data dataOperands(%b_dev7 : memref<8xi32>)
  acc.copyout accPtr(%b_dev7 : memref<8xi32>) to varPtr(%b : memref<8xi32>) {structured = false}
  // `delete` copies nothing, and neither does the update of absent data under `if_present`.
  %b_dev8 = acc.copyin varPtr(%b : memref<8xi32>) -> memref<8xi32> {structured = false, name = "b"}
  acc.enter_data dataOperands(%b_dev8 : memref<8xi32>)
  func.call @add(%b, %k5) : (memref<8xi32>, i32) -> ()
  %b_dev9 = acc.getdeviceptr varPtr(%b : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_delete>, structured = false, name = "b"}
  acc.exit_data dataOperands(%b_dev9 : memref<8xi32>)
  acc.delete accPtr(%b_dev9 : memref<8xi32>) {structured = false}
  %b_dev10 = acc.getdeviceptr varPtr(%b : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_update_host>, structured = false, name = "b"}
  acc.update dataOperands(%b_dev10 : memref<8xi32>) attributes {ifPresent}
  acc.update_host accPtr(%b_dev10 : memref<8xi32>) to varPtr(%b : memref<8xi32>) {structured = false}
  %b_dev11 = acc.update_device varPtr(%b : memref<8xi32>) -> memref<8xi32> {structured = false, name = "b"}
  acc.update dataOperands(%b_dev11 : memref<8xi32>) attributes {ifPresent}
  func.call @show(%b) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
  // copyout(zero: c)
  %c = func.call @ramp() : () -> memref<8xi32>
  %c_dev = acc.create varPtr(%c : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copyout_zero>, name = "c"}
  acc.data dataOperands(%c_dev : memref<8xi32>) {
    func.call @add(%c, %k3) : (memref<8xi32>, i32) -> ()
    acc.terminator
  }
  acc.copyout accPtr(%c_dev : memref<8xi32>) to varPtr(%c : memref<8xi32>)
  func.call @show(%c) : (memref<8xi32>) -> () // prints ( 3, 3, 3, 3, 3, 3, 3, 3 )
  // With a false `if`, the directives do nothing, so each launch copies for itself.
  %d = func.call @ramp() : () -> memref<8xi32>
  %d_dev12 = acc.copyin varPtr(%d : memref<8xi32>) -> memref<8xi32> {structured = false, name = "d"}
  acc.enter_data if(%false) dataOperands(%d_dev12 : memref<8xi32>)
  %d_dev = acc.copyin varPtr(%d : memref<8xi32>) -> memref<8xi32> {name = "d"}
  acc.data if(%false) dataOperands(%d_dev : memref<8xi32>) {
    func.call @add(%d, %k1) : (memref<8xi32>, i32) -> ()
    func.call @show(%d) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
    acc.terminator
  }
  acc.delete accPtr(%d_dev : memref<8xi32>)
  %d_dev13 = acc.copyin varPtr(%d : memref<8xi32>) -> memref<8xi32> {structured = false, name = "d"}
  acc.enter_data if(%true) dataOperands(%d_dev13 : memref<8xi32>)
  func.call @add(%d, %k1) : (memref<8xi32>, i32) -> ()
  %d_dev14 = acc.getdeviceptr varPtr(%d : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_update_host>, structured = false, name = "d"}
  acc.update if(%false) dataOperands(%d_dev14 : memref<8xi32>)
  acc.update_host accPtr(%d_dev14 : memref<8xi32>) to varPtr(%d : memref<8xi32>) {structured = false}
  %d_dev15 = acc.getdeviceptr varPtr(%d : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copyout>, structured = false, name = "d"}
  acc.exit_data if(%false) dataOperands(%d_dev15 : memref<8xi32>)
  acc.copyout accPtr(%d_dev15 : memref<8xi32>) to varPtr(%d : memref<8xi32>) {structured = false}
  func.call @show(%d) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
  %d_dev16 = acc.getdeviceptr varPtr(%d : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copyout>, structured = false, name = "d"}
  acc.exit_data if(%true) dataOperands(%d_dev16 : memref<8xi32>)
  acc.copyout accPtr(%d_dev16 : memref<8xi32>) to varPtr(%d : memref<8xi32>) {structured = false}
  func.call @show(%d) : (memref<8xi32>) -> () // prints ( 2, 3, 4, 5, 6, 7, 8, 9 )
  // `no_create` maps nothing, but holds what is present.
  %e = func.call @ramp() : () -> memref<8xi32>
  %e_absent = acc.nocreate varPtr(%e : memref<8xi32>) -> memref<8xi32> {name = "e"}
  acc.data dataOperands(%e_absent : memref<8xi32>) {
    func.call @add(%e, %k1) : (memref<8xi32>, i32) -> ()
    func.call @show(%e) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
    acc.terminator
  }
  acc.delete accPtr(%e_absent : memref<8xi32>)
  %e_dev17 = acc.copyin varPtr(%e : memref<8xi32>) -> memref<8xi32> {structured = false, name = "e"}
  acc.enter_data dataOperands(%e_dev17 : memref<8xi32>)
  %e_held = acc.nocreate varPtr(%e : memref<8xi32>) -> memref<8xi32> {name = "e"}
  acc.data dataOperands(%e_held : memref<8xi32>) {
    %e_dev18 = acc.getdeviceptr varPtr(%e : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_delete>, structured = false, name = "e"}
    acc.exit_data dataOperands(%e_dev18 : memref<8xi32>)
    acc.delete accPtr(%e_dev18 : memref<8xi32>) {structured = false}
    func.call @add(%e, %k1) : (memref<8xi32>, i32) -> ()
    func.call @show(%e) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
    %e_dev19 = acc.getdeviceptr varPtr(%e : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_update_host>, structured = false, name = "e"}
    acc.update dataOperands(%e_dev19 : memref<8xi32>)
    acc.update_host accPtr(%e_dev19 : memref<8xi32>) to varPtr(%e : memref<8xi32>) {structured = false}
    acc.terminator
  }
  acc.delete accPtr(%e_held : memref<8xi32>)
  func.call @show(%e) : (memref<8xi32>) -> () // prints ( 2, 3, 4, 5, 6, 7, 8, 9 )
  // copyout(f) copyin(f): the clauses of one directive act together, in either order.
  %f = func.call @ramp() : () -> memref<8xi32>
  %f_out = acc.create varPtr(%f : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copyout>, name = "f"}
  %f_in = acc.copyin varPtr(%f : memref<8xi32>) -> memref<8xi32> {name = "f"}
  acc.parallel dataOperands(%f_out, %f_in : memref<8xi32>, memref<8xi32>) {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%c8 : index) step (%c1 : index) {
      %old = memref.load %f_in[%i] : memref<8xi32>
      %new = arith.addi %old, %k4 : i32
      memref.store %new, %f_out[%i] : memref<8xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.copyout accPtr(%f_out : memref<8xi32>) to varPtr(%f : memref<8xi32>)
  acc.delete accPtr(%f_in : memref<8xi32>)
  func.call @show(%f) : (memref<8xi32>) -> () // prints ( 4, 5, 6, 7, 8, 9, 10, 11 )
  // `always` copies data that is present.
  %g = func.call @ramp() : () -> memref<8xi32>
  %g_dev20 = acc.copyin varPtr(%g : memref<8xi32>) -> memref<8xi32> {structured = false, name = "g"}
  acc.enter_data dataOperands(%g_dev20 : memref<8xi32>)
  memref.store %k50, %g[%c0] : memref<8xi32>
  %g_dev = acc.copyin varPtr(%g : memref<8xi32>) -> memref<8xi32> {modifiers = #acc<data_clause_modifier always>, name = "g"}
  acc.parallel dataOperands(%g_dev : memref<8xi32>) {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%c8 : index) step (%c1 : index) {
      %old = memref.load %g_dev[%i] : memref<8xi32>
      %new = arith.addi %old, %k1 : i32
      memref.store %new, %g_dev[%i] : memref<8xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.copyout accPtr(%g_dev : memref<8xi32>) to varPtr(%g : memref<8xi32>) {modifiers = #acc<data_clause_modifier always>}
  func.call @show(%g) : (memref<8xi32>) -> () // prints ( 51, 2, 3, 4, 5, 6, 7, 8 )
  %g_dev21 = acc.getdeviceptr varPtr(%g : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_delete>, structured = false, name = "g"}
  acc.exit_data dataOperands(%g_dev21 : memref<8xi32>)
  acc.delete accPtr(%g_dev21 : memref<8xi32>) {structured = false}
  // A region of several blocks, and a `declare` region.
  %p = func.call @ramp() : () -> memref<8xi32>
  %p_dev = acc.copyin varPtr(%p : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copy>, name = "p"}
  acc.data dataOperands(%p_dev : memref<8xi32>) {
    cf.cond_br %true, ^work, ^done
    ^work:
    func.call @add(%p, %k1) : (memref<8xi32>, i32) -> ()
    cf.br ^done
    ^done:
    func.call @show(%p) : (memref<8xi32>) -> () // prints ( 0, 1, 2, 3, 4, 5, 6, 7 )
    acc.terminator
  }
  acc.copyout accPtr(%p_dev : memref<8xi32>) to varPtr(%p : memref<8xi32>)
  %p_declared = acc.copyin varPtr(%p : memref<8xi32>) -> memref<8xi32> {name = "p"}
  acc.declare dataOperands(%p_declared : memref<8xi32>) {
    func.call @add(%p, %k5) : (memref<8xi32>, i32) -> ()
    acc.terminator
  }
  acc.delete accPtr(%p_declared : memref<8xi32>)
  func.call @show(%p) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
  // An array that is freed while it is mapped leaves nothing to the next one.
  %freed = func.call @ramp() : () -> memref<8xi32>
  %freed_dev22 = acc.copyin varPtr(%freed : memref<8xi32>) -> memref<8xi32> {structured = false, name = "freed"}
  acc.enter_data dataOperands(%freed_dev22 : memref<8xi32>)
  func.call @add(%freed, %k9) : (memref<8xi32>, i32) -> ()
  memref.dealloc %freed : memref<8xi32>
  %next = func.call @ramp() : () -> memref<8xi32>
  func.call @add(%next, %k1) : (memref<8xi32>, i32) -> ()
  func.call @show(%next) : (memref<8xi32>) -> () // prints ( 1, 2, 3, 4, 5, 6, 7, 8 )
  // Device selection and queues change no result.
  acc.init
  acc.set device_num(%k0 : i32)
  %h = func.call @ramp() : () -> memref<8xi32>
  %h_dev23 = acc.copyin varPtr(%h : memref<8xi32>) -> memref<8xi32> {structured = false, name = "h"}
  acc.enter_data async(%k1 : i32) dataOperands(%h_dev23 : memref<8xi32>)
  acc.wait(%k1 : i32) async(%k2 : i32)
  acc.parallel async(%k2 : i32) {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%c8 : index) step (%c1 : index) {
      %old = memref.load %h[%i] : memref<8xi32>
      %new = arith.addi %old, %k2 : i32
      memref.store %new, %h[%i] : memref<8xi32>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  } attributes {defaultAttr = #acc<defaultvalue present>}
  %h_dev24 = acc.getdeviceptr varPtr(%h : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copyout>, structured = false, name = "h"}
  acc.exit_data async(%k2 : i32) dataOperands(%h_dev24 : memref<8xi32>)
  acc.copyout accPtr(%h_dev24 : memref<8xi32>) to varPtr(%h : memref<8xi32>) {structured = false}
  acc.wait
  acc.shutdown
  func.call @show(%h) : (memref<8xi32>) -> () // prints ( 2, 3, 4, 5, 6, 7, 8, 9 )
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
