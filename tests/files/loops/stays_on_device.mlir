// A strided copy, column sums with the sequential loop outside, and two totals follow a launch.
// Only the three results come back. The numbers are mlir-runner's.
// RUN: gangplank run %s --device vulkan --stats %t/stats.json > %t/out
// RUN: cat %t/out %t/stats.json | FileCheck %s
// RUN: grep -E '^  "launches": 1?[0-9],' %t/stats.json
// CHECK: 303
// CHECK-NEXT: 89997
// CHECK-NEXT: 1175233045
// CHECK: "bytes_downloaded": {{[0-9]?[0-9]?[0-9]?[0-9]}},

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 300 : index
  %zero = arith.constant 0 : i32
  %none = arith.constant 0.0 : f32
  %tenth = arith.constant 0.1 : f32
  %wide = memref.alloc() : memref<300x600xi32>
  %x = memref.alloc() : memref<300x300xi32>
  %columns = memref.alloc() : memref<300xi32>
  %total = memref.alloc() : memref<i32>
  %rounded = memref.alloc() : memref<f32>
  scf.forall (%r, %c) in (300, 600) {
    %k = affine.apply affine_map<(r, c) -> ((r * 7 + c * 3) mod 13 - 5)>(%r, %c)
    %v = arith.index_cast %k : index to i32
    memref.store %v, %wide[%r, %c] : memref<300x600xi32>
  }
  %odd = memref.subview %wide[0, 1] [300, 300] [1, 2] : memref<300x600xi32> to memref<300x300xi32, strided<[600, 2], offset: 1>>
  memref.copy %odd, %x : memref<300x300xi32, strided<[600, 2], offset: 1>> to memref<300x300xi32>
  scf.forall (%c) in (300) {
    memref.store %zero, %columns[%c] : memref<300xi32>
  }
  scf.for %r = %c0 to %n step %c1 {
    scf.parallel (%c) = (%c0) to (%n) step (%c1) {
      %v = memref.load %x[%r, %c] : memref<300x300xi32>
      %old = memref.load %columns[%c] : memref<300xi32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %columns[%c] : memref<300xi32>
    }
  }
  memref.store %zero, %total[] : memref<i32>
  scf.for %r = %c0 to %n step %c1 {
    scf.for %c = %c0 to %n step %c1 {
      %v = memref.load %x[%r, %c] : memref<300x300xi32>
      %old = memref.load %total[] : memref<i32>
      %new = arith.addi %old, %v : i32
      memref.store %new, %total[] : memref<i32>
    }
  }
  // These 90,000 steps keep their order, and are more than lavapipe lets one thread take.
  memref.store %none, %rounded[] : memref<f32>
  scf.for %r = %c0 to %n step %c1 {
    scf.for %c = %c0 to %n step %c1 {
      %v = memref.load %x[%r, %c] : memref<300x300xi32>
      %whole = arith.sitofp %v : i32 to f32
      %term = arith.mulf %whole, %tenth : f32
      %old = memref.load %rounded[] : memref<f32>
      %new = arith.addf %old, %term : f32
      memref.store %new, %rounded[] : memref<f32>
    }
  }
  %column = memref.load %columns[%c1] : memref<300xi32>
  %sum = memref.load %total[] : memref<i32>
  %float = memref.load %rounded[] : memref<f32>
  %bits = arith.bitcast %float : f32 to i32
  vector.print %column : i32
  vector.print %sum : i32
  vector.print %bits : i32
  return
}
