// The fallback of a GPU's kernel divides in a loop, unless both operands fit 32 bits.
// RUN: gangplank compile %s --target desktop --emit mlir -o - | FileCheck %s --check-prefix=CODE
// RUN: for numbers in "4294967295 7" "9000000000000000000 3000000007" "-2 -3" "5 -1"; do \
// RUN:   set -- $numbers; GANGPLANK_SCHEDULE=gpu gangplank run %s --device vulkan --entry f \
// RUN:   --input=$1 --input=$2 --input 2x2:0 --output -; done | FileCheck %s

// CODE-NOT: spirv.UDiv {{.*}} : i64
// CHECK: {{\[}}[613566756, 3], [613566756, 4]]
// CHECK: {{\[}}[2999999993, 49], [2999999993, 50]]
// CHECK: {{\[}}[1, 1], [1, 2]]
// CHECK: {{\[}}[0, 5], [0, 6]]
func.func @f(%base: index, %by: index, %y: memref<?x2xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %y, %c0 : memref<?x2xi64>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %at = arith.addi %base, %i : index
    %q = arith.divui %at, %by : index
    %r = arith.remui %at, %by : index
    %quotient = arith.index_cast %q : index to i64
    %rest = arith.index_cast %r : index to i64
    memref.store %quotient, %y[%i, %c0] : memref<?x2xi64>
    memref.store %rest, %y[%i, %c1] : memref<?x2xi64>
  }
  return
}
