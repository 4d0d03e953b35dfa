// RUN: gangplank opt %s --lower-data-directives | FileCheck %s

func.func private @work(memref<?xf32>)

func.func @openacc(%x: memref<?xf32>) {
  %device = acc.copyin varPtr(%x : memref<?xf32>) -> memref<?xf32>
  acc.data dataOperands(%device : memref<?xf32>) {
    func.call @work(%x) : (memref<?xf32>) -> ()
    acc.terminator
  }
  acc.copyout accPtr(%device : memref<?xf32>) to varPtr(%x : memref<?xf32>)
  return
}

func.func @openmp(%x: memref<?xf32>) {
  %map = omp.map.info var_ptr(%x : memref<?xf32>, f32) map_clauses(to) capture(ByRef) -> memref<?xf32>
  omp.target_enter_data map_entries(%map : memref<?xf32>)
  return
}
