// RUN: gangplank opt %s --print-ranges | FileCheck %s

// CHECK-LABEL: @linear
// CHECK: arith.muli
// CHECK-SAME: interval = "[0, 28]", gangplank.multiple_of = "4", gangplank.symbolic = "[0, 28], tight"
// CHECK-NEXT: arith.addi {{.*}} {gangplank.symbolic = "[argument(0), add(argument(0), 28)], tight"}

// A remainder need not reach its ends, and neither need a value that uses one variable twice.
// CHECK-LABEL: @loose
// CHECK: arith.remui {{.*}} {gangplank.interval = "[0, 3]", gangplank.symbolic = "[0, 3]"}
// CHECK-NEXT: arith.subi {{.*}} "[add(mul(argument(0), -1), 1), add(argument(0), -1)]"}
// CHECK-NEXT: arith.divsi {{.*}}], if argument(0) >= 0"}
// CHECK-NEXT: arith.index_cast {{.*}} "[0, add(argument(0), -1)], tight, may wrap"}
// CHECK-NEXT: memref.load
// CHECK-NOT: gangplank
func.func @linear(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %j = arith.muli %i, %c4 : index
    %k = arith.addi %j, %n : index
  }
  return
}

func.func @loose(%n: index, %x: memref<?xindex>, %m: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %n step %c1 {
    %lane = arith.remui %i, %c4 : index
    %none = arith.subi %i, %i : index
    %row = arith.divsi %i, %n : index
    %short = arith.index_cast %i : index to i32
    %loaded = memref.load %x[%i] : memref<?xindex>
  }
  return
}
