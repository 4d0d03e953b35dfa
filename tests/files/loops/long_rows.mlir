// Each thread would take more steps than old lavapipe allows, so there the host runs the nest.
// RUN: gangplank opt %s --parallelize-loops | grep gangplank.has_loop_cap
// RUN: gangplank run %s --device vulkan | FileCheck %s
// CHECK: 490000

func.func @main() {
  %zero = arith.constant 0 : i32
  %sums = memref.alloc() : memref<8xi32>
  affine.for %i = 0 to 8 {
    %term = arith.index_cast %i : index to i32
    %sum = affine.for %j = 0 to 70000 iter_args(%so_far = %zero) -> i32 {
      %next = arith.addi %so_far, %term : i32
      affine.yield %next : i32
    }
    affine.store %sum, %sums[%i] : memref<8xi32>
  }
  %last = affine.load %sums[7] : memref<8xi32>
  vector.print %last : i32
  return
}
