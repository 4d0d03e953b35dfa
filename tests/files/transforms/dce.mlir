// RUN: gangplank opt %s --dce --symbol-dce > %t/out && FileCheck %s --implicit-check-not=unused < %t/out && mlir-opt %t/out

memref.global "private" @unused_table : memref<4xi32>
// CHECK: @table
memref.global "private" @table : memref<i32>

func.func private @unused_cycle() {
  func.call @unused_cycle() : () -> ()
  return
}

// CHECK: @helper
func.func private @helper() -> memref<i32> {
  %table = memref.get_global @table : memref<i32>
  return %table : memref<i32>
}

// CHECK-LABEL: @cycle_through_blocks
// CHECK-NEXT: call @helper
// CHECK-NEXT: cf.br ^bb1(%arg0 : i32)
// CHECK-NEXT: ^bb1(%{{[0-9]*}}: i32):
// CHECK-NEXT: memref.store
// CHECK-NEXT: cf.cond_br %arg1, ^bb1(%{{[0-9]*}} : i32), ^bb2
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: return
// CHECK-NEXT: }
func.func @cycle_through_blocks(%a: i32, %c: i1) {
  %m = func.call @helper() : () -> memref<i32>
  cf.br ^loop(%a, %a : i32, i32)
^loop(%dead: i32, %live: i32):
  %loaded = memref.load %m[] : memref<i32>
  %next = arith.addi %dead, %loaded : i32
  memref.store %live, %m[] : memref<i32>
  cf.cond_br %c, ^loop(%next, %live : i32, i32), ^end
^end:
  return
^unreachable:
  func.call @unused_cycle() : () -> ()
  cf.br ^end
}
