// RUN: gangplank opt %s --target desktop --regroup-addresses --canonicalize --cse | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: gpu.func @rows
  // CHECK-DAG:  %[[START:.*]] = gangplank.parameter {{.*}}shr(offset(0), 2)
  // CHECK-DAG:  %[[PITCH:.*]] = gangplank.parameter {{.*}}shr(stride(0, 0), 2)
  // CHECK:      arith.muli
  // CHECK-NOT:  arith.muli
  // CHECK:      vector.load {{.*}}gangplank.shifted
  // CHECK-NEXT: %[[BELOW:.*]] = arith.addi %[[HERE:.*]], %[[PITCH]]
  // CHECK-NEXT: arith.shli %[[BELOW]]
  // CHECK-NEXT: vector.load {{.*}}gangplank.shifted
  // CHECK-NEXT: %[[BESIDE:.*]] = arith.addi %[[HERE]], %c1
  // CHECK-NEXT: arith.shli %[[BESIDE]]
  // CHECK-NEXT: vector.store {{.*}}gangplank.shifted
  gpu.func @rows(%whole: memref<?x?xf32>) kernel {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %offset = gangplank.parameter #gangplank.expr<"offset(0)"> : index
    %stride = gangplank.parameter #gangplank.expr<"stride(0, 0)"> : index
    %a = gangplank.binding 0 : memref<?xf32>
    %i = gpu.thread_id y
    %t = gpu.thread_id x
    %column = arith.muli %t, %c4 : index
    %next = arith.addi %i, %c1 : index
    %first_start = arith.muli %i, %stride : index
    %first_row = arith.addi %offset, %first_start : index
    %first = arith.addi %first_row, %column : index
    %u = vector.load %a[%first] {alignment = 16, gangplank.aligned_rows = 2 : i32} : memref<?xf32>, vector<4xf32>
    %start = arith.muli %next, %stride : index
    %row = arith.addi %offset, %start : index
    %address = arith.addi %row, %column : index
    %v = vector.load %a[%address] {alignment = 16, gangplank.aligned_rows = 2 : i32} : memref<?xf32>, vector<4xf32>
    %beside = arith.addi %first, %c4 : index
    vector.store %v, %a[%beside] {alignment = 16, gangplank.aligned_rows = 2 : i32} : memref<?xf32>, vector<4xf32>
    vector.store %u, %a[%address] {alignment = 16, gangplank.aligned_rows = 2 : i32} : memref<?xf32>, vector<4xf32>
    gpu.return
  }
}
