// RUN: gangplank opt %s --simplify-shapes | FileCheck %s

// CHECK-LABEL: @rows
// CHECK: %[[ROWS:.*]] = tensor.dim
// CHECK-NEXT: return %[[ROWS]]
func.func @rows(%x: tensor<?x12xf32>) -> index {
  %c0 = arith.constant 0 : index
  %c12 = arith.constant 12 : index
  %rows = tensor.dim %x, %c0 : tensor<?x12xf32>
  %count = arith.muli %rows, %c12 : index
  %again = arith.divsi %count, %c12 : index
  %empty = tensor.empty(%again) : tensor<?xf32>
  %size = tensor.dim %empty, %c0 : tensor<?xf32>
  return %size : index
}

// A size is never negative, but may be zero. Any other integer may overflow.
// CHECK-LABEL: @signs
// CHECK: %[[FALSE:.*]] = arith.constant false
// CHECK: %[[POSITIVE:.*]] = arith.cmpi sgt
// CHECK: %[[QUOTIENT:.*]] = arith.divsi
// CHECK: return %[[FALSE]], %[[POSITIVE]], %[[QUOTIENT]]
func.func @signs(%x: tensor<?xf32>, %any: index) -> (i1, i1, index) {
  %c0 = arith.constant 0 : index
  %c12 = arith.constant 12 : index
  %size = tensor.dim %x, %c0 : tensor<?xf32>
  %is_negative = arith.cmpi slt, %size, %c0 : index
  %is_positive = arith.cmpi sgt, %size, %c0 : index
  %product = arith.muli %any, %c12 : index
  %quotient = arith.divsi %product, %c12 : index
  return %is_negative, %is_positive, %quotient : i1, i1, index
}
