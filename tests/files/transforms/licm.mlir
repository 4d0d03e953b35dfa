// RUN: gangplank opt %s --loop-invariant-code-motion | FileCheck %s

// CHECK-LABEL: @nest
// CHECK-NEXT: arith.constant 3
// CHECK-NEXT: arith.divui
// CHECK-NEXT: scf.parallel
// CHECK-NEXT: arith.muli
// CHECK-NEXT: scf.for
// CHECK-NEXT: scf.if
// CHECK-NEXT: arith.remui
// CHECK-NEXT: memref.load
// CHECK-NEXT: memref.store
func.func @nest(%n: index, %c: i1, %m: memref<?xf32>) {
  scf.parallel (%i) = (%n) to (%n) step (%n) {
    scf.for %j = %n to %n step %n {
      scf.if %c {
        %c3 = arith.constant 3 : index
        %third = arith.divui %n, %c3 : index
        %row = arith.muli %i, %third : index
        %may_trap = arith.remui %n, %n : index
        %x = memref.load %m[%row] : memref<?xf32>
        memref.store %x, %m[%may_trap] : memref<?xf32>
      }
    }
  }
  return
}

// CHECK-LABEL: @launch_in_a_loop
// CHECK: gpu.launch
// CHECK-NEXT: arith.addi
// CHECK-NEXT: scf.for
func.func @launch_in_a_loop(%n: index, %m: memref<index>) {
  scf.for %i = %n to %n step %n {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
      scf.for %j = %n to %n step %n {
        %twice = arith.addi %n, %n : index
        memref.store %twice, %m[] : memref<index>
      }
      gpu.terminator
    }
  }
  return
}
