// RUN: GANGPLANK_SCHEDULE=gpu gangplank run %s --device vulkan --entry sum_modulo \
// RUN:   --input 1003:5 --input 605 --input 5 | FileCheck %s

// The body and the combiner both divide, which can't be hoisted. The combiner must keep its own
// division, since the kernel that ends the reduction has no body.

// CHECK: 54
func.func @sum_modulo(%x: memref<?xi32>, %a: i32, %b: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %x, %c0 : memref<?xi32>
  %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {
    %element = memref.load %x[%i] : memref<?xi32>
    %modulus = arith.divsi %a, %b : i32
    %term = arith.remui %element, %modulus : i32
    scf.reduce(%term : i32) {
    ^bb0(%lhs: i32, %rhs: i32):
      %same_modulus = arith.divsi %a, %b : i32
      %both = arith.addi %lhs, %rhs : i32
      %rest = arith.remui %both, %same_modulus : i32
      scf.reduce.return %rest : i32
    }
  }
  return %sum : i32
}
