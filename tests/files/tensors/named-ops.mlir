// Each product, convolution and pooling of the syntax tests becomes the same loops as the generic
// that mlir-opt makes of it. They are put on memrefs, so that none is dead code.
//
// RUN: sed -n '/^!/p; /@named/,$p' $(dirname %s)/../../../frontend/tests/syntax/tensors.mlir \
// RUN:   | sed -E 's/tensor<([?f])/memref<\1/g; s/%[0-9]+ = //; s/ -> .*//' > %t/named.mlir
// RUN: loops() { gangplank opt - --expand-tensor-ops --canonicalize | grep -v 'cf.assert\|arith.constant' | sed 's/origin = "[^"]*"//'; }; \
// RUN:   diff <(loops < %t/named.mlir) <(mlir-opt %t/named.mlir --linalg-generalize-named-ops | loops)
// RUN: gangplank opt %t/named.mlir --expand-tensor-ops | FileCheck %s

// CHECK-COUNT-58: memref.store
