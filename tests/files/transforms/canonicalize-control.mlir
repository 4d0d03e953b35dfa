// RUN: gangplank opt %s --canonicalize > %t/out && FileCheck %s < %t/out && mlir-opt %t/out

func.func private @use(i32)

// CHECK-LABEL: @short_loops
// CHECK-NEXT: call @use(%arg0)
// CHECK-NEXT: return %arg0, %arg1
func.func @short_loops(%a: i32, %b: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %never = scf.for %i = %c4 to %c0 step %c4 iter_args(%x = %a) -> i32 {
    scf.yield %b : i32
  }
  %once = scf.for %i = %c0 to %c4 step %c4 iter_args(%x = %a) -> i32 {
    func.call @use(%x) : (i32) -> ()
    scf.yield %b : i32
  }
  return %never, %once : i32, i32
}

// CHECK-LABEL: @carried
// CHECK: %[[SUM:.*]] = scf.for {{.*}} iter_args(%[[X:[a-z0-9]*]] = %arg0) -> (i32)
// CHECK-NEXT: arith.addi %[[X]], %arg1
// CHECK-NEXT: scf.yield
// CHECK: return %[[SUM]], %arg1
func.func @carried(%a: i32, %b: i32, %n: index) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %a, %same = %b, %dead = %a) -> (i32, i32, i32) {
    %next = arith.addi %sum, %same : i32
    %unused = arith.muli %dead, %dead : i32
    scf.yield %next, %same, %unused : i32, i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// CHECK-LABEL: @while_invariant
// CHECK: scf.while (%[[X:[a-z0-9]*]] = %arg0) : (i32) -> i32
// CHECK-NEXT: arith.cmpi slt, %[[X]], %arg1
func.func @while_invariant(%a: i32, %limit: i32) -> i32 {
  %r:2 = scf.while (%x = %a, %l = %limit) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi slt, %x, %l : i32
    scf.condition(%more) %l, %x : i32, i32
  } do {
  ^bb0(%l: i32, %x: i32):
    %twice = arith.addi %x, %x : i32
    scf.yield %twice, %l : i32, i32
  }
  return %r#1 : i32
}

// CHECK-LABEL: @adjacent_ifs
// CHECK-NEXT: scf.if %arg0 {
// CHECK-NEXT: %[[SQUARE:.*]] = arith.muli
// CHECK-NEXT: call @use(%[[SQUARE]])
// CHECK-NEXT: call @use(%arg1)
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @adjacent_ifs(%c: i1, %a: i32) {
  %r = scf.if %c -> i32 {
    %square = arith.muli %a, %a : i32
    scf.yield %square : i32
  } else {
    scf.yield %a : i32
  }
  scf.if %c {
    func.call @use(%r) : (i32) -> ()
    scf.if %c {
      func.call @use(%a) : (i32) -> ()
    }
  }
  return
}

// CHECK-LABEL: @known_switch
// CHECK-NEXT: %[[R:.*]] = arith.select %arg0, %arg2, %arg1
// CHECK-NEXT: return %[[R]]
func.func @known_switch(%c: i1, %a: i32, %b: i32) -> i32 {
  %c7 = arith.constant 7 : index
  %r = scf.index_switch %c7 -> i32
  case 7 {
    %true = arith.constant true
    %not = arith.xori %c, %true : i1
    %pick = scf.if %not -> i32 {
      scf.yield %a : i32
    } else {
      scf.yield %b : i32
    }
    scf.yield %pick : i32
  }
  default {
    scf.yield %a : i32
  }
  return %r : i32
}

// CHECK-LABEL: @constants_stay_in_a_launch
// CHECK-NEXT: arith.constant 1 : index
// CHECK-NEXT: gpu.launch
// CHECK-NEXT: arith.constant 1 : index
// CHECK-NEXT: scf.if
func.func @constants_stay_in_a_launch(%c: i1, %m: memref<index>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.if %c {
      %one = arith.constant 1 : index
      memref.store %one, %m[] : memref<index>
    }
    gpu.terminator
  }
  return
}
