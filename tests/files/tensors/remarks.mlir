// RUN: gangplank compile %s --remarks --target webgpu --emit mlir -o %t/out 2>&1 | FileCheck %s

!m = tensor<8x8xf32>
func.func @remarks(%x: !m, %n: index, %counter: tensor<i32>) -> (tensor<64xf32>, f32, tensor<i32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !m
  // CHECK: :[[@LINE+1]]:{{.*}} 'linalg.fill' is fused with 'linalg.matmul' at {{.*}}:[[@LINE+6]]:
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !m) -> !m
  // CHECK: :[[@LINE+1]]:{{.*}} 'linalg.exp' is removed: its results are unused
  %unused = linalg.exp ins(%x : !m) outs(%empty : !m) -> !m
  // CHECK: :[[@LINE+2]]:{{.*}} 'linalg.matmul' is fused with 'math.tanh' at {{.*}}:[[@LINE+5]]:
  // CHECK: :[[@LINE+1]]:{{.*}} 'linalg.matmul' runs on the device
  %product = linalg.matmul ins(%x, %x : !m, !m) outs(%zeros : !m) -> !m
  // CHECK: :[[@LINE+2]]:{{.*}} 'math.tanh' is fused with 'linalg.matmul'
  // CHECK: :[[@LINE+1]]:{{.*}} 'math.tanh' is not fused into what reads it: the whole tensor is needed too
  %h = math.tanh %product : !m
  // CHECK: :[[@LINE+2]]:{{.*}} a tensor is copied here, since it is used again
  // CHECK: :[[@LINE+1]]:{{.*}} loop stays on the host: it {{repeats the same launches|passes a buffer}}
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%state = %h) -> !m {
    // CHECK: :[[@LINE+1]]:{{.*}} 'arith.mulf' runs on the device
    %next = arith.mulf %state, %x : !m
    scf.yield %next : !m
  }
  // CHECK: :[[@LINE+1]]:{{.*}} 'tensor.collapse_shape' needs no work
  %flat = tensor.collapse_shape %last [[0, 1]] : !m into tensor<64xf32>
  // CHECK: :[[@LINE+1]]:{{.*}} 'tensor.extract' runs on the host, which waits for the device
  %corner = tensor.extract %h[%c0, %c0] : !m
  // CHECK: :[[@LINE+1]]:{{.*}} 'arith.addi' runs on the host: it makes only a few integers
  %twice = arith.addi %counter, %counter : tensor<i32>
  return %flat, %corner, %twice : tensor<64xf32>, f32, tensor<i32>
}
