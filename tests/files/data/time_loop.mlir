// Fifty steps inside a data region move the array of 32 bytes once each way.
// RUN: for entry in openacc openmp; do \
// RUN:   gangplank run %s --device vulkan --entry $entry --stats %t/stats.json > %t/out && \
// RUN:   cat %t/out %t/stats.json | FileCheck %s || exit; \
// RUN: done
// CHECK: ( 50, 51, 52, 53, 54, 55, 56, 57 )
// CHECK-DAG: "bytes_uploaded": 32,
// CHECK-DAG: "bytes_downloaded": 32,
// CHECK-DAG: "launches": 50,

func.func @openacc() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c50 = arith.constant 50 : index
  %k1 = arith.constant 1 : i32
  %a = func.call @ramp() : () -> memref<8xi32>
  %a_dev = acc.copyin varPtr(%a : memref<8xi32>) -> memref<8xi32> {dataClause = #acc<data_clause acc_copy>, name = "a"}
  acc.data dataOperands(%a_dev : memref<8xi32>) {
    scf.for %time = %c0 to %c50 step %c1 {
      acc.parallel {
        acc.loop gang vector control(%i : index) = (%c0 : index) to (%c8 : index) step (%c1 : index) {
          %old = memref.load %a[%i] : memref<8xi32>
          %new = arith.addi %old, %k1 : i32
          memref.store %new, %a[%i] : memref<8xi32>
          acc.yield
        } attributes {independent = [#acc.device_type<none>]}
        acc.yield
      }
    }
    acc.terminator
  }
  acc.copyout accPtr(%a_dev : memref<8xi32>) to varPtr(%a : memref<8xi32>)
  func.call @show(%a) : (memref<8xi32>) -> ()
  return
}

func.func @openmp() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c50 = arith.constant 50 : index
  %a = func.call @ramp() : () -> memref<8xi32>
  %a_map9 = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "a"}
  omp.target_data map_entries(%a_map9 : memref<8xi32>) {
    scf.for %time = %c0 to %c50 step %c1 {
      %a_map8 = omp.map.info var_ptr(%a : memref<8xi32>, i32) map_clauses(tofrom) capture(ByRef) -> memref<8xi32> {name = "a"}
      omp.target map_entries(%a_map8 -> %dev : memref<8xi32>) {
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
    }
    omp.terminator
  }
  func.call @show(%a) : (memref<8xi32>) -> ()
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
