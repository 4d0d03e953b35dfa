// RUN: gangplank run %s --device vulkan --target webgpu | FileCheck %s --check-prefix=EXACT
// RUN: gangplank run %s --device vulkan --target webgpu --f64 demote | FileCheck %s --check-prefix=DEMOTED

// (2^24 + 1) + 2 is exact in f64. In f32 the first term is 2^24.
// EXACT: 16777219
// EXACT-NEXT: 8
// DEMOTED: 16777218
// DEMOTED-NEXT: 8
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %large = arith.constant 16777217.0 : f64
  %two = arith.constant 2.0 : f64
  %cells = memref.alloc() : memref<2xf64>
  memref.store %large, %cells[%c0] : memref<2xf64>
  memref.store %two, %cells[%c1] : memref<2xf64>
  scf.parallel (%i) = (%c0) to (%c1) step (%c1) {
    %x = memref.load %cells[%c0] : memref<2xf64>
    %y = memref.load %cells[%c1] : memref<2xf64>
    %sum = arith.addf %x, %y : f64
    memref.store %sum, %cells[%c0] : memref<2xf64>
    %power = math.exp2 %y : f64
    %old = memref.atomic_rmw mulf %power, %cells[%c1] : (f64, memref<2xf64>) -> f64
  }
  %both = vector.load %cells[%c0] : memref<2xf64>, vector<2xf64>
  %first = vector.extract %both[0] : f64 from vector<2xf64>
  %second = vector.extract %both[1] : f64 from vector<2xf64>
  %first_whole = arith.fptosi %first : f64 to i64
  %second_whole = arith.fptosi %second : f64 to i64
  vector.print %first_whole : i64
  vector.print %second_whole : i64
  return
}
