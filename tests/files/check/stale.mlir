// RUN: gangplank run %s --check --device cpu 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: exits 1 gangplank run %s --check --device cpu --entry never_written 2>&1 | FileCheck %s --check-prefix=NEVER

func.func @count_up(%x: memref<8xindex>) {
  acc.parallel {
    scf.forall (%i) in (8) {
      memref.store %i, %x[%i] : memref<8xindex>
    }
    acc.yield
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %a = memref.alloc() : memref<8xindex>
  gpu.memset %a, %c0 : memref<8xindex>, index

  // The update covers only a part.
  %entered = acc.copyin varPtr(%a : memref<8xindex>) -> memref<8xindex> {name = "a", structured = false}
  acc.enter_data dataOperands(%entered : memref<8xindex>)
  func.call @count_up(%a) : (memref<8xindex>) -> ()
  %bounds = acc.bounds lowerbound(%c2 : index) extent(%c2 : index)
  %part = acc.getdeviceptr varPtr(%a : memref<8xindex>) bounds(%bounds) -> memref<8xindex> {dataClause = #acc<data_clause acc_update_host>, structured = false}
  acc.update dataOperands(%part : memref<8xindex>)
  acc.update_host accPtr(%part : memref<8xindex>) bounds(%bounds) to varPtr(%a : memref<8xindex>) {structured = false}
  %updated = memref.load %a[%c3] : memref<8xindex>
  // CHECK: warning: stale read: the host reads element [4], whose newer value was never copied out
  // CHECK-NEXT: .mlir:[[@LINE+5]]:
  // CHECK: note: the device wrote its own copy here
  // CHECK-NEXT: .mlir:7:
  // CHECK: note: that copy was made here
  // CHECK-NEXT: .mlir:[[@LINE-13]]:
  %left_out = memref.load %a[%c4] : memref<8xindex>

  // `delete` where `copyout` is needed. What the host writes itself is current.
  %gone = acc.getdeviceptr varPtr(%a : memref<8xindex>) -> memref<8xindex> {dataClause = #acc<data_clause acc_delete>, structured = false}
  acc.exit_data dataOperands(%gone : memref<8xindex>)
  acc.delete accPtr(%gone : memref<8xindex>) {structured = false}
  memref.store %c2, %a[%c0] : memref<8xindex>
  %own = memref.load %a[%c0] : memref<8xindex>

  // The next region gets the host's old value.
  acc.serial {
    // CHECK: warning: stale read: the device reads element [4]
    // CHECK-NEXT: .mlir:[[@LINE+1]]:
    %v = memref.load %a[%c4] : memref<8xindex>
    acc.yield
  }

  // `to` where `tofrom` is needed.
  %map = omp.map.info var_ptr(%a : memref<8xindex>, tensor<8xindex>) map_clauses(to) capture(ByRef) -> memref<8xindex> {name = "a"}
  omp.target map_entries(%map -> %x : memref<8xindex>) {
    %two = arith.constant 2 : index
    memref.store %two, %x[%two] : memref<8xindex>
    omp.terminator
  }
  %untouched = memref.load %a[%c3] : memref<8xindex>
  // CHECK: warning: stale read: the host reads element [2]
  // CHECK-NEXT: .mlir:[[@LINE+1]]:
  %lost = memref.load %a[%c2] : memref<8xindex>
  return
}

// The host has no older value, so the program can't have meant that.
func.func @never_written() -> memref<8xindex> {
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : memref<8xindex>
  %created = acc.create varPtr(%a : memref<8xindex>) -> memref<8xindex> {name = "a"}
  acc.data dataOperands(%created : memref<8xindex>) {
    func.call @count_up(%a) : (memref<8xindex>) -> ()
    acc.terminator
  }
  acc.delete accPtr(%created : memref<8xindex>) {dataClause = #acc<data_clause acc_create>, name = "a"}
  // NEVER: error: stale read: the host reads element [1]
  // NEVER-NEXT: .mlir:[[@LINE+1]]:
  %v = memref.load %a[%c1] : memref<8xindex>
  // What an entry gives is read too.
  // NEVER: error: stale read: the host reads element [0]
  return %a : memref<8xindex>
}
