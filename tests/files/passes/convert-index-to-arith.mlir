// RUN: gangplank opt %s --convert-index-to-arith | FileCheck %s

// CHECK: %[[SUM:.*]] = arith.addi %arg0, %arg1 : index
// CHECK-NEXT: arith.cmpi ult, %[[SUM]], %arg2 : index
func.func @f(%i: index, %j: index, %n: index) -> i1 {
  %sum = index.add %i, %j
  %fits = index.cmp ult(%sum, %n)
  return %fits : i1
}
