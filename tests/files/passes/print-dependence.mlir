// RUN: gangplank opt %s --print-dependence | FileCheck %s

// CHECK-LABEL: @f(
// CHECK: {dependence = "none, unless %arg0 and %arg1 overlap"}
// CHECK: {dependence = "carried by %arg0"}
func.func @f(%x: memref<?xf32>, %y: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %a = memref.load %x[%i] : memref<?xf32>
    memref.store %a, %y[%i] : memref<?xf32>
  }
  scf.parallel (%j) = (%c0) to (%n) step (%c1) {
    %next = arith.addi %j, %c1 : index
    %b = memref.load %x[%j] : memref<?xf32>
    memref.store %b, %x[%next] : memref<?xf32>
  }
  return
}

// x[2 * i] = x[2 * i + 3]
// CHECK-LABEL: @gcd(
// CHECK: {dependence = "none"}
func.func @gcd(%x: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %even = arith.muli %i, %c2 : index
    %c3 = arith.constant 3 : index
    %odd = arith.addi %even, %c3 : index
    %a = memref.load %x[%odd] : memref<?xf32>
    memref.store %a, %x[%even] : memref<?xf32>
  }
  return
}

// x[i] = x[i + 3], for even i
// CHECK-LABEL: @gcd_of_step(
// CHECK: {dependence = "none"}
func.func @gcd_of_step(%x: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c2) {
    %c3 = arith.constant 3 : index
    %odd = arith.addi %i, %c3 : index
    %a = memref.load %x[%odd] : memref<?xf32>
    memref.store %a, %x[%i] : memref<?xf32>
  }
  return
}

// x[i] = x[i + n]
// CHECK-LABEL: @banerjee(
// CHECK: {dependence = "none"}
func.func @banerjee(%x: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %far = arith.addi %i, %n : index
    %a = memref.load %x[%far] : memref<?xf32>
    memref.store %a, %x[%i] : memref<?xf32>
  }
  return
}

// x[i] = x[i + n - 1], where the first iteration reads what the last writes
// CHECK-LABEL: @banerjee_touches(
// CHECK: {dependence = "carried by %arg0"}
func.func @banerjee_touches(%x: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %far = arith.addi %i, %n : index
    %near = arith.subi %far, %c1 : index
    %a = memref.load %x[%near] : memref<?xf32>
    memref.store %a, %x[%i] : memref<?xf32>
  }
  return
}

// x[n * i + j], for j below n
// CHECK-LABEL: @range(
// CHECK: {dependence = "none"}
func.func @range(%x: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%n, %n) step (%c1, %c1) {
    %row = arith.muli %i, %n : index
    %at = arith.addi %row, %j : index
    %a = memref.load %x[%at] : memref<?xf32>
    memref.store %a, %x[%at] : memref<?xf32>
  }
  return
}

// x[n * i + j], for j below m, which may exceed n
// CHECK-LABEL: @long_rows(
// CHECK: {dependence = "carried by %arg0"}
func.func @long_rows(%x: memref<?xf32>, %n: index, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%n, %m) step (%c1, %c1) {
    %row = arith.muli %i, %n : index
    %at = arith.addi %row, %j : index
    %a = memref.load %x[%at] : memref<?xf32>
    memref.store %a, %x[%at] : memref<?xf32>
  }
  return
}

// x[i + n / 2], where the quotient is the same in all iterations
// CHECK-LABEL: @invariant(
// CHECK: {dependence = "none"}
func.func @invariant(%x: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %half = arith.divui %n, %c2 : index
    %at = arith.addi %i, %half : index
    %a = memref.load %x[%at] : memref<?xf32>
    memref.store %a, %x[%at] : memref<?xf32>
  }
  return
}

// x[i + shift[i]]
// CHECK-LABEL: @varying(
// CHECK: {dependence = "carried by %arg0"}
func.func @varying(%x: memref<?xf32>, %n: index, %shift: memref<?xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %by = memref.load %shift[%i] : memref<?xindex>
    %at = arith.addi %i, %by : index
    %a = memref.load %x[%at] : memref<?xf32>
    memref.store %a, %x[%at] : memref<?xf32>
  }
  return
}

// A shift may drop bits without any overflow in the source.
// CHECK-LABEL: @shift(
// CHECK: {dependence = "carried by %arg0"}
func.func @shift(%x: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %at = arith.shli %i, %c2 : index
    %a = memref.load %x[%at] : memref<?xf32>
    memref.store %a, %x[%at] : memref<?xf32>
  }
  return
}
