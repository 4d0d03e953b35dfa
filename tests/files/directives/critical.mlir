// RUN: gangplank opt %s --convert-omp-to-compute-regions | FileCheck %s

// CHECK-LABEL: func.func @accumulates
// CHECK: scf.parallel
// CHECK: memref.atomic_rmw addi
func.func @accumulates(%a: memref<8xi32>) {
  %a_map = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target map_entries(%a_map -> %a_dev : memref<8xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    omp.parallel {
      omp.wsloop {
        omp.loop_nest (%i) : index = (%c0) to (%c64) step (%c1) {
          %number = arith.index_cast %i : index to i32
          omp.critical {
            %old = memref.load %a_dev[%c0] : memref<8xi32>
            %new = arith.addi %old, %number : i32
            memref.store %new, %a_dev[%c0] : memref<8xi32>
            omp.terminator
          }
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  return
}

// CHECK-LABEL: func.func @keeps_the_old_value
// CHECK-NOT: scf.parallel
// CHECK: scf.for
// CHECK-NOT: atomic
func.func @keeps_the_old_value(%a: memref<8xi32>) {
  %a_map = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target map_entries(%a_map -> %a_dev : memref<8xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    omp.parallel {
      omp.wsloop {
        omp.loop_nest (%i) : index = (%c0) to (%c64) step (%c1) {
          %number = arith.index_cast %i : index to i32
          omp.critical {
            %old = memref.load %a_dev[%c0] : memref<8xi32>
            %new = arith.addi %old, %number : i32
            memref.store %new, %a_dev[%c0] : memref<8xi32>
            memref.store %old, %a_dev[%c1] : memref<8xi32>
            omp.terminator
          }
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  return
}
