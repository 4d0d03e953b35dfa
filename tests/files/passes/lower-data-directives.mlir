// RUN: gangplank opt %s --lower-data-directives | FileCheck %s

func.func private @work(memref<?xf32>)

// CHECK-LABEL: @openacc(
// CHECK-NEXT: %[[IN:.*]] = gangplank.data_clause <to> %arg0
// CHECK-NEXT: gangplank.data_enter %[[IN]]
// CHECK-NEXT: call @work(%arg0)
// CHECK-NEXT: %[[OUT:.*]] = gangplank.data_clause <from> %arg0
// CHECK-NEXT: gangplank.data_exit %[[OUT]]
// CHECK-NEXT: return
func.func @openacc(%x: memref<?xf32>) {
  %device = acc.copyin varPtr(%x : memref<?xf32>) -> memref<?xf32>
  acc.data dataOperands(%device : memref<?xf32>) {
    func.call @work(%x) : (memref<?xf32>) -> ()
    acc.terminator
  }
  acc.copyout accPtr(%device : memref<?xf32>) to varPtr(%x : memref<?xf32>)
  return
}

// CHECK-LABEL: @openmp(
// CHECK-NEXT: %[[IN:.*]] = gangplank.data_clause <to|dynamic> %arg0
// CHECK-NEXT: gangplank.data_enter %[[IN]]
// CHECK-NEXT: return
func.func @openmp(%x: memref<?xf32>) {
  %map = omp.map.info var_ptr(%x : memref<?xf32>, f32) map_clauses(to) capture(ByRef) -> memref<?xf32>
  omp.target_enter_data map_entries(%map : memref<?xf32>)
  return
}
