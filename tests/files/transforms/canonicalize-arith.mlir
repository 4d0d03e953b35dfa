// RUN: gangplank opt %s --canonicalize --split-input-file > %t/out && FileCheck %s < %t/out && mlir-opt --split-input-file %t/out

// CHECK-LABEL: @folds
// CHECK-DAG: %[[SUM:.*]] = arith.constant -56 : i8
// CHECK-DAG: %[[CARRY:.*]] = arith.constant false
// CHECK-DAG: %[[ROOTS:.*]] = arith.constant dense<[2.000000e+00, 3.000000e+00]>
// CHECK: return %[[SUM]], %[[CARRY]], %[[ROOTS]]
func.func @folds() -> (i8, i1, vector<2xf32>) {
  %a = arith.constant 100 : i8
  %sum, %carry = arith.addui_extended %a, %a : i8, i1
  %squares = arith.constant dense<[4.0, 9.0]> : vector<2xf32>
  %roots = math.sqrt %squares : vector<2xf32>
  return %sum, %carry, %roots : i8, i1, vector<2xf32>
}

// CHECK-LABEL: @undefined_stays
// CHECK: arith.divsi
func.func @undefined_stays() -> i32 {
  %one = arith.constant 1 : i32
  %zero = arith.constant 0 : i32
  %q = arith.divsi %one, %zero : i32
  return %q : i32
}

// The flags held for the old operands only.
// CHECK-LABEL: @reassociates
// CHECK: %[[C:.*]] = arith.constant -2 : i32
// CHECK-NEXT: %[[R:.*]] = arith.addi %arg0, %[[C]] : i32
// CHECK-NEXT: return %[[R]]
func.func @reassociates(%x: i32) -> i32 {
  %c3 = arith.constant 3 : i32
  %c5 = arith.constant 5 : i32
  %a = arith.addi %c3, %x overflow<nsw> : i32
  %b = arith.subi %a, %c5 overflow<nsw> : i32
  return %b : i32
}

// CHECK-LABEL: @powers_of_two
// CHECK: arith.shrui %arg0, %c3
// CHECK: arith.andi %arg0, %c7
// CHECK: arith.divsi %arg0, %c8
func.func @powers_of_two(%x: i32) -> (i32, i32, i32) {
  %c8 = arith.constant 8 : i32
  %q = arith.divui %x, %c8 : i32
  %r = arith.remui %x, %c8 : i32
  %s = arith.divsi %x, %c8 : i32
  return %q, %r, %s : i32, i32, i32
}

// CHECK-LABEL: @floats
// CHECK: %[[KEPT:.*]] = arith.addf %arg0
// CHECK-NEXT: %[[ZERO:.*]] = arith.mulf %arg0
// CHECK-NEXT: %[[QUARTER:.*]] = arith.mulf %arg0
// CHECK-NEXT: %[[THIRD:.*]] = arith.divf %arg0
// CHECK-NEXT: return %[[KEPT]], %arg0, %arg0, %[[ZERO]], %[[QUARTER]], %[[THIRD]]
func.func @floats(%x: f32) -> (f32, f32, f32, f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %three = arith.constant 3.0 : f32
  %four = arith.constant 4.0 : f32
  %a = arith.addf %x, %zero : f32
  %b = arith.addf %x, %zero fastmath<nsz> : f32
  %c = arith.subf %x, %zero : f32
  %d = arith.mulf %x, %zero : f32
  %e = arith.divf %x, %four : f32
  %f = arith.divf %x, %three : f32
  return %a, %b, %c, %d, %e, %f : f32, f32, f32, f32, f32, f32
}

// CHECK-LABEL: @casts
// CHECK: %[[WIDE:.*]] = arith.extui %arg0 : i8 to i64
// CHECK: %[[SIGNED:.*]] = arith.extsi %arg0 : i8 to i16
// CHECK: %[[MIXED:.*]] = arith.extui %[[SIGNED]]
// CHECK: %[[CUT:.*]] = arith.index_cast %arg1 : index to i32
// CHECK: %[[BACK:.*]] = arith.index_cast %[[CUT]]
// CHECK: return %[[WIDE]], %[[MIXED]], %arg0, %[[BACK]]
func.func @casts(%x: i8, %i: index) -> (i64, i64, i8, index) {
  %u = arith.extui %x : i8 to i16
  %wide = arith.extsi %u : i16 to i64
  %s = arith.extsi %x : i8 to i16
  %mixed = arith.extui %s : i16 to i64
  %same = arith.trunci %s : i16 to i8
  %cut = arith.index_cast %i : index to i32
  %back = arith.index_cast %cut : i32 to index
  return %wide, %mixed, %same, %back : i64, i64, i8, index
}

// CHECK-LABEL: @comparisons
// CHECK: %[[LE:.*]] = arith.cmpi sle, %arg0, %c3
// CHECK-NEXT: return %[[LE]], %arg1
func.func @comparisons(%x: i32, %c: i1) -> (i1, i1) {
  %c3 = arith.constant 3 : i32
  %c4 = arith.constant 4 : i32
  %true = arith.constant true
  %less = arith.cmpi slt, %c3, %x : i32
  %not = arith.xori %less, %true : i1
  %pick = arith.select %c, %c3, %c4 : i32
  %is3 = arith.cmpi eq, %pick, %c3 : i32
  return %not, %is3 : i1, i1
}

// CHECK-LABEL: @shapes
// CHECK: return %arg0, %c4, %arg2, %arg1
func.func @shapes(%n: index, %a: f32, %b: f32) -> (index, index, f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloc(%n) : memref<4x?xf32>
  %any = memref.cast %m : memref<4x?xf32> to memref<?x?xf32>
  %columns = memref.dim %any, %c1 : memref<?x?xf32>
  %rows = memref.dim %any, %c0 : memref<?x?xf32>
  %pair = vector.from_elements %a, %a : vector<2xf32>
  %changed = vector.insert %b, %pair[1] : f32 into vector<2xf32>
  %second = vector.extract %changed[%c1] : f32 from vector<2xf32>
  %first = vector.extract %changed[0] : f32 from vector<2xf32>
  return %columns, %rows, %second, %first : index, index, f32, f32
}

// -----

module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  // CHECK-LABEL: @narrow_index
  // CHECK-NEXT: arith.constant 2147483647 : index
  func.func @narrow_index() -> index {
    %all = arith.constant -1 : index
    %c1 = arith.constant 1 : index
    %half = arith.shrui %all, %c1 : index
    return %half : index
  }
}
