// RUN: gangplank opt %s --replace-undef | FileCheck %s

// CHECK: arith.constant 0.000000e+00 : f64
// CHECK-NEXT: arith.constant dense<0> : vector<4xi32>
// CHECK-NEXT: ub.poison : complex<f32>
func.func @unset() -> (f64, vector<4xi32>, complex<f32>) {
  %unset = llvm.mlir.undef : f64
  %lanes = llvm.mlir.undef : vector<4xi32>
  %other = llvm.mlir.undef : complex<f32>
  return %unset, %lanes, %other : f64, vector<4xi32>, complex<f32>
}
