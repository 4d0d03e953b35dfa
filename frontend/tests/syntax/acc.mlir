#none = #acc.device_type<none>
#nvidia = #acc.device_type<nvidia>
!cell = memref<i32>

acc.private.recipe @own : !cell init {
^bb0(%x: !cell):
  acc.yield %x : !cell
} destroy {
^bb0(%x: !cell, %y: !cell):
  acc.terminator
}
acc.firstprivate.recipe @copied : !cell init {
^bb0(%x: !cell):
  acc.yield %x : !cell
} copy {
^bb0(%from: !cell, %to: !cell):
  acc.terminator
}
acc.reduction.recipe @sum : !cell reduction_operator <add> init {
^bb0(%x: !cell):
  acc.yield %x : !cell
} combiner {
^bb0(%a: !cell, %b: !cell):
  acc.yield %a : !cell
}
func.func private @f() attributes {acc.routine_info = #acc.routine_info<[@r0]>}
acc.routine @r0 func(@f) bind("named", @f [#nvidia]) gang(dim: 2 : i64) nohost implicit
acc.routine @r1 func(@f) gang
acc.routine @r2 func(@f) worker([#nvidia])
acc.routine @r3 func(@f) vector
acc.routine @r4 func(@f) seq
memref.global @g : !cell = uninitialized {acc.declare = #acc.declare<dataClause = acc_create, implicit = true>}
acc.global_ctor @start {
  acc.terminator
}
acc.global_dtor @end {
  acc.terminator
}

func.func @data(%x: !cell, %a: memref<8xf32>, %p: !llvm.ptr, %n: index, %i: i32, %c: i1) {
  %b = acc.bounds lowerbound(%n : index) upperbound(%i : i32) extent(%n : index) stride(%n : index) startIdx(%n : index) {strideInBytes = true}
  %0 = acc.get_lowerbound %b : (!acc.data_bounds_ty) -> index
  %1 = acc.get_upperbound %b : (!acc.data_bounds_ty) -> index
  %2 = acc.get_extent %b : (!acc.data_bounds_ty) -> index
  %3 = acc.get_stride %b : (!acc.data_bounds_ty) -> index
  %in = acc.copyin varPtr(%a : memref<8xf32>) varType(tensor<8xf32>) bounds(%b) async(%i : i32) -> memref<8xf32> {modifiers = #acc<data_clause_modifier readonly>, name = "a"}
  %new = acc.create varPtr(%x : !cell) async -> !cell {structured = false}
  %here = acc.present varPtr(%p : !llvm.ptr) varType(f32) varPtrPtr(%p : !llvm.ptr) -> !llvm.ptr {implicit = true}
  %maybe = acc.nocreate varPtr(%x : !cell) -> !cell
  %attached = acc.attach varPtr(%x : !cell) -> !cell
  %device = acc.deviceptr varPtr(%x : !cell) -> !cell
  %found = acc.getdeviceptr varPtr(%x : !cell) -> !cell
  %fresh = acc.update_device varPtr(%x : !cell) -> !cell
  %used = acc.use_device varPtr(%x : !cell) -> !cell
  %resident = acc.declare_device_resident varPtr(%x : !cell) -> !cell
  %linked = acc.declare_link varPtr(%x : !cell) -> !cell
  %mapped = acc.firstprivate_map varPtr(%x : !cell) -> !cell
  acc.data if(%c) async(%i : i32 [#nvidia]) dataOperands(%in : memref<8xf32>) wait({devnum: %i : i32, %n : index}, {%i : i32} [#nvidia]) {
    acc.terminator
  } attributes {defaultAttr = #acc<defaultvalue present>}
  acc.host_data dataOperands(%used : !cell) {
    acc.terminator
  } attributes {ifPresent}
  acc.kernel_environment dataOperands(%new : !cell) async wait {
  }
  acc.enter_data if(%c) async(%i : i32) wait_devnum(%i : i32) wait(%i, %n : i32, index) dataOperands(%new : !cell)
  acc.exit_data async wait dataOperands(%found : !cell) attributes {finalize}
  acc.update wait([#nvidia], {%i : i32}) dataOperands(%fresh : !cell)
  %token = acc.declare_enter dataOperands(%device : !cell)
  acc.declare dataOperands(%device : !cell) {
    acc.terminator
  }
  acc.declare_exit token(%token) dataOperands(%device : !cell)
  acc.copyout accPtr(%in : memref<8xf32>) bounds(%b) async(%i : i32) to varPtr(%a : memref<8xf32>) {dataClause = #acc<data_clause acc_copy>}
  acc.update_host accPtr(%found : !cell) to varPtr(%x : !cell)
  acc.delete accPtr(%new : !cell) async
  acc.detach accPtr(%attached : !cell)
  acc.wait(%i : i32) async(%n : index) wait_devnum(%i : i32) if(%c)
  acc.init device_num(%i : i32) attributes {device_types = [#nvidia]}
  acc.set default_async(%i : i32) attributes {device_type = #nvidia}
  acc.shutdown if(%c)
  return
}

func.func @compute(%x: !cell, %v: !cell, %n: index, %i: i32, %c: i1) {
  %own = acc.private varPtr(%x : !cell) recipe(@own) -> !cell
  %copied = acc.firstprivate varPtr(%x : !cell) recipe(@copied) -> !cell
  %sum = acc.reduction varPtr(%x : !cell) recipe(@sum) -> !cell
  %cached = acc.cache varPtr(%x : !cell) -> !cell
  acc.parallel combined(loop) firstprivate(%copied : !cell) num_gangs({%i : i32, %n : index}, {%i : i32} [#nvidia]) num_workers(%i : i32)
      private(%own : !cell) vector_length(%i : i32, %n : index [#nvidia]) self(%c) if(%c) reduction(%sum : !cell) {
    acc.loop combined(parallel) gang({num=%i : i32, dim=%i : i32, static=%n : index} [#nvidia]) worker(%i : i32) vector
        private(%own : !cell) tile({%i : i32, %i : i32}) reduction(%sum : !cell) cache(%cached : !cell)
        control(%j : index, %k : i32) = (%n, %i : index, i32) to (%n, %i : index, i32) step (%n, %i : index, i32) {
      acc.yield
    } attributes {collapse = [2], collapseDeviceType = [#none], inclusiveUpperbound = array<i1: true, false>, independent = [#none]}
    acc.yield
  }
  acc.kernels {
    acc.loop gang([#nvidia], {num=%i : i32}) control(%j : index) = (%n : index) to (%n : index) step (%n : index) {
      acc.yield
    } attributes {auto_ = [#none]}
    acc.terminator
  }
  acc.serial {
    acc.atomic.read if(%c) %v = %x : !cell, !cell, i32
    acc.atomic.write %x = %i : !cell, i32
    acc.atomic.capture {
      acc.atomic.read %v = %x : !cell, !cell, i32
      acc.atomic.update %x : !cell {
      ^bb0(%old: i32):
        acc.yield %old : i32
      }
    }
    acc.yield
  } attributes {selfAttr}
  return
}

acc.reduction.recipe @in_memory : memref<i32> reduction_operator <add> init {
^bb0(%original: memref<i32>):
  acc.yield %original : memref<i32>
} combiner {
^bb0(%lhs: memref<i32>, %rhs: memref<i32>):
  acc.terminator
}

func.func @levels_for_one_device_type(%n: i32) {
  acc.loop gang control(%i : i32) = (%n : i32) to (%n : i32) step (%n : i32) {
    acc.yield
  } attributes {independent = [#acc.device_type<none>], vector = [#acc.device_type<nvidia>]}
  return
}
