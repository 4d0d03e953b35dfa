// RUN: gangplank opt %s --mem2reg > %t/out && FileCheck %s < %t/out && mlir-opt %t/out

// CHECK-LABEL: @structured
// CHECK-NOT: memref
// CHECK: %[[R:.*]] = scf.for {{.*}} iter_args(%[[OLD:[a-z0-9]*]] = %arg0) -> (f32)
// CHECK-NEXT: scf.if %arg1 -> (f32)
// CHECK-NEXT: arith.addf %[[OLD]], %arg0
// CHECK: else
// CHECK-NEXT: scf.yield %[[OLD]]
// CHECK: return %[[R]]
func.func @structured(%x: f32, %c: i1, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pair = memref.alloca() : memref<2xf32>
  memref.store %x, %pair[%c0] : memref<2xf32>
  memref.store %x, %pair[%c1] : memref<2xf32>
  scf.for %i = %c0 to %n step %c1 {
    scf.if %c {
      %sum = memref.load %pair[%c0] : memref<2xf32>
      %term = memref.load %pair[%c1] : memref<2xf32>
      %next = arith.addf %sum, %term : f32
      memref.store %next, %pair[%c0] : memref<2xf32>
    }
  }
  %r = memref.load %pair[%c0] : memref<2xf32>
  return %r : f32
}

// CHECK-LABEL: @branches
// CHECK-NEXT: %[[POISON:.*]] = ub.poison : i32
// CHECK-NEXT: cf.cond_br %arg1, ^bb1, ^bb2(%[[POISON]] : i32)
// CHECK: cf.br ^bb2(%arg0 : i32)
// CHECK-NEXT: ^bb2(%[[R:.*]]: i32):
// CHECK-NEXT: return %[[R]], %arg0
func.func @branches(%x: i32, %c: i1) -> (i32, i32) {
  %slot = memref.alloca() : memref<i32>
  %fixed = memref.alloca() : memref<i32>
  memref.store %x, %fixed[] : memref<i32>
  cf.cond_br %c, ^set, ^join
^set:
  memref.store %x, %slot[] : memref<i32>
  cf.br ^join
^join:
  %r = memref.load %slot[] : memref<i32>
  %s = memref.load %fixed[] : memref<i32>
  return %r, %s : i32, i32
}

// CHECK-LABEL: @address_in_a_slot
// CHECK-NEXT: return %arg0
func.func @address_in_a_slot(%x: i32) -> i32 {
  %inner = memref.alloca() : memref<i32>
  %outer = memref.alloca() : memref<memref<i32>>
  memref.store %inner, %outer[] : memref<memref<i32>>
  %address = memref.load %outer[] : memref<memref<i32>>
  memref.store %x, %address[] : memref<i32>
  %r = memref.load %inner[] : memref<i32>
  return %r : i32
}

// CHECK-LABEL: @shared_or_indexed
// CHECK-NEXT: memref.alloca() : memref<index, #gpu.address_space<workgroup>>
// CHECK-NEXT: memref.alloca() : memref<4xindex>
// CHECK-NEXT: %[[WRITTEN:.*]] = memref.alloca() : memref<index>
// CHECK-NOT: memref.alloca
// CHECK: scf.parallel
// CHECK-NEXT: memref.store %arg0, %[[WRITTEN]]
func.func @shared_or_indexed(%n: index) {
  %shared = memref.alloca() : memref<index, #gpu.address_space<workgroup>>
  %indexed = memref.alloca() : memref<4xindex>
  %written = memref.alloca() : memref<index>
  %read = memref.alloca() : memref<index>
  memref.store %n, %shared[] : memref<index, #gpu.address_space<workgroup>>
  memref.store %n, %indexed[%n] : memref<4xindex>
  memref.store %n, %read[] : memref<index>
  scf.parallel (%i) = (%n) to (%n) step (%n) {
    %value = memref.load %read[] : memref<index>
    memref.store %value, %written[] : memref<index>
  }
  return
}
