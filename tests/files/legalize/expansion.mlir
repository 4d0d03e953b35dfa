// RUN: gangplank opt %s --target webgpu --unroll-vectors --emulate-f64 --emulate-narrow-ints --emulate-i64 \
// RUN:   | mlir-opt | FileCheck %s

gpu.module @m {
  // Each pass splits what the one before it made, through signatures, branches, calls and poison.
  // CHECK-LABEL: func.func @choose
  // CHECK-SAME: -> (i32, i32, i32, i32, i32)
  // CHECK: scf.if %{{.*}} -> (i32, i32, i32, i32, i32)
  // CHECK: call @choose({{.*}}) : (i1, i32, i32, i32, i32, i32) -> (i32, i32, i32, i32, i32)
  func.func @choose(%c: i1, %v: vector<2xf64>, %b: i8) -> (vector<2xf64>, i8) {
    %r:2 = scf.if %c -> (vector<2xf64>, i8) {
      %no_vector = ub.poison : vector<2xf64>
      %no_byte = ub.poison : i8
      scf.yield %no_vector, %no_byte : vector<2xf64>, i8
    } else {
      %again:2 = func.call @choose(%c, %v, %b) : (i1, vector<2xf64>, i8) -> (vector<2xf64>, i8)
      scf.yield %again#0, %again#1 : vector<2xf64>, i8
    }
    return %r#0, %r#1 : vector<2xf64>, i8
  }
}
