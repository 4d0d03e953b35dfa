// RUN: gangplank run %s --device cpu > %t/wanted
// RUN: GANGPLANK_SCHEDULE=gpu gangplank run %s --device vulkan --profile > %t/found 2> %t/profile
// RUN: diff %t/wanted %t/found
// RUN: FileCheck %s < %t/profile
// RUN: gangplank compile %s --target webgpu -o %t/webgpu.gpk
// RUN: GANGPLANK_SCHEDULE=gpu gangplank run %t/webgpu.gpk --device gl | diff %t/wanted -

// Each nest divides a number beyond 2^32, so the original runs in place of the version that is chosen.

!matrix = memref<?x?xi32>

func.func @stencil(%a: !matrix, %b: !matrix, %first: index, %end: index) {
  %c1 = arith.constant 1 : index
  // CHECK-DAG: substitutes.mlir:[[@LINE+1]] {{.*}} has no tiles
  scf.parallel (%i, %j) = (%first, %first) to (%end, %end) step (%c1, %c1) {
    %row = arith.subi %i, %first : index
    %column = arith.subi %j, %first : index
    %below = arith.addi %row, %c1 : index
    %right = arith.addi %column, %c1 : index
    %x = memref.load %a[%row, %column] : !matrix
    %y = memref.load %a[%below, %column] : !matrix
    %z = memref.load %a[%row, %right] : !matrix
    %sum = arith.addi %x, %y : i32
    %quotient = arith.divsi %i, %end : index
    %none = arith.index_cast %quotient : index to i32
    %last = arith.addi %z, %none : i32
    %all = arith.addi %sum, %last : i32
    memref.store %all, %b[%row, %column] : !matrix
  }
  return
}

func.func @product(%a: !matrix, %b: !matrix, %c: !matrix, %first: index, %end: index) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  // CHECK-DAG: substitutes.mlir:[[@LINE+1]] {{.*}} has no tiles
  scf.parallel (%i, %j) = (%first, %first) to (%end, %end) step (%c1, %c1) {
    %row = arith.subi %i, %first : index
    %column = arith.subi %j, %first : index
    %third = arith.divsi %j, %c3 : index
    %old = arith.index_cast %third : index to i32
    %sum = scf.for %k = %first to %end step %c1 iter_args(%so_far = %old) -> i32 {
      %step = arith.subi %k, %first : index
      %x = memref.load %a[%row, %step] : !matrix
      %y = memref.load %b[%step, %column] : !matrix
      %term = arith.muli %x, %y : i32
      %next = arith.addi %so_far, %term : i32
      scf.yield %next : i32
    }
    memref.store %sum, %c[%row, %column] : !matrix
  }
  return
}

func.func @histogram(%c: !matrix, %bins: memref<8xi32>, %first: index, %end: index) {
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %seven = arith.constant 7 : i32
  // CHECK-DAG: substitutes.mlir:[[@LINE+1]] {{.*}} has no tiles
  scf.parallel (%i, %j) = (%first, %first) to (%end, %end) step (%c1, %c1) {
    %row = arith.subi %i, %first : index
    %column = arith.subi %j, %first : index
    %key = memref.load %c[%row, %column] : !matrix
    %quotient = arith.divsi %i, %end : index
    %none = arith.index_cast %quotient : index to i32
    %same = arith.addi %key, %none : i32
    %low = arith.andi %same, %seven : i32
    %bin = arith.index_cast %low : i32 to index
    %old = memref.atomic_rmw addi %one, %bins[%bin] : (i32, memref<8xi32>) -> i32
  }
  return
}

func.func @filled(%size: index) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c11 = arith.constant 11 : index
  %a = memref.alloc(%size, %size) : !matrix
  scf.for %i = %c0 to %size step %c1 {
    scf.for %j = %c0 to %size step %c1 {
      %both = arith.muli %i, %j : index
      %rest = arith.remui %both, %c11 : index
      %value = arith.index_cast %rest : index to i32
      memref.store %value, %a[%i, %j] : !matrix
    }
  }
  return %a : !matrix
}

memref.global @bins : memref<8xi32> = dense<0>

func.func @main() {
  %c0 = arith.constant 0 : index
  %size = arith.constant 68 : index
  %first = arith.constant 5000000000 : index
  %few = arith.constant 5000000022 : index
  %all = arith.constant 5000000067 : index
  %a = func.call @filled(%size) : (index) -> !matrix
  %b = func.call @filled(%size) : (index) -> !matrix
  %c = func.call @filled(%size) : (index) -> !matrix
  %bins = memref.get_global @bins : memref<8xi32>
  func.call @stencil(%a, %b, %first, %all) : (!matrix, !matrix, index, index) -> ()
  func.call @product(%a, %b, %c, %first, %few) : (!matrix, !matrix, !matrix, index, index) -> ()
  func.call @histogram(%c, %bins, %first, %all) : (!matrix, memref<8xi32>, index, index) -> ()
  %counts = vector.load %bins[%c0] : memref<8xi32>, vector<8xi32>
  vector.print %counts : vector<8xi32>
  return
}
