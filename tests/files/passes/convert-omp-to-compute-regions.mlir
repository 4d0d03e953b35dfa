// RUN: gangplank opt %s --convert-omp-to-compute-regions --canonicalize | FileCheck %s

// CHECK:      %[[CLAUSE:.*]] = gangplank.data_clause <from|dynamic> %arg0
// CHECK-NEXT: gangplank.data_enter %[[CLAUSE]]
// CHECK-NEXT: gangplank.device_view %[[CLAUSE]]
// CHECK-NEXT: acc.compute_region
// CHECK-NOT:    gangplank.replicate
// CHECK:        scf.parallel
// CHECK-NEXT:     memref.store
// CHECK:        par_dims[thread_x]
// CHECK:      gangplank.data_exit
func.func @clear(%x: memref<64xf32>) {
  %map = omp.map.info var_ptr(%x : memref<64xf32>, f32) map_clauses(from) capture(ByRef) -> memref<64xf32>
  omp.target map_entries(%map -> %mapped : memref<64xf32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %zero = arith.constant 0.0 : f32
    omp.parallel {
      omp.wsloop {
        omp.loop_nest (%i) : index = (%c0) to (%c64) step (%c1) {
          memref.store %zero, %mapped[%i] : memref<64xf32>
          omp.yield
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  return
}
