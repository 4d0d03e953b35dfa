// Gangplank gives these loops the clauses that they lack, so their results are right. Other compilers need not.
// RUN: gangplank run %s --check --device vulkan 2>&1 | FileCheck %s --implicit-check-not=warning:

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %sum = memref.alloca() : memref<index>
  %square = memref.alloca() : memref<index>
  %a = memref.alloc() : memref<64xindex>
  memref.store %c0, %sum[] : memref<index>

  %sum_dev = acc.copyin varPtr(%sum : memref<index>) -> memref<index> {dataClause = #acc<data_clause acc_copy>, name = "sum"}
  acc.parallel dataOperands(%sum_dev : memref<index>) {
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%c64 : index) step (%c1 : index) {
      %old = memref.load %sum_dev[] : memref<index>
      %new = arith.addi %old, %i : index
      // CHECK: warning: data race: iteration [0] writes `sum`, which all iterations share
      // CHECK-NEXT: .mlir:[[@LINE+2]]:
      // CHECK: help: add a `reduction` clause
      memref.store %new, %sum_dev[] : memref<index>
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.copyout accPtr(%sum_dev : memref<index>) to varPtr(%sum : memref<index>) {dataClause = #acc<data_clause acc_copy>, name = "sum"}

  %square_map = omp.map.info var_ptr(%square : memref<index>, index) map_clauses(tofrom) capture(ByRef) -> memref<index> {name = "square"}
  %a_map = omp.map.info var_ptr(%a : memref<64xindex>, index) map_clauses(from) capture(ByRef) -> memref<64xindex> {name = "a"}
  omp.target map_entries(%square_map -> %temporary, %a_map -> %x : memref<index>, memref<64xindex>) {
    %first = arith.constant 0 : index
    %step = arith.constant 1 : index
    %end = arith.constant 64 : index
    omp.parallel {
      omp.wsloop {
        omp.loop_nest (%i) : index = (%first) to (%end) step (%step) {
          %product = arith.muli %i, %i : index
          // CHECK: warning: data race: iteration [0] writes `square`, which all iterations share
          // CHECK-NEXT: .mlir:[[@LINE+2]]:
          // CHECK: help: add a `private` clause
          memref.store %product, %temporary[] : memref<index>
          %v = memref.load %temporary[] : memref<index>
          memref.store %v, %x[%i] : memref<64xindex>
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  return
}
