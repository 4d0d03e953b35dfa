// Loops that take 128-bit accesses, at every length and offset modulo 4, with aliased arguments and flat indexing.
!row = memref<?xi32, strided<[1], offset: ?>>

func.func @update(%x: !row, %y: !row) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5_i32 = arith.constant 5 : i32
  %n = memref.dim %y, %c0 : !row
  %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%c5_i32) -> i32 {
    %u = memref.load %x[%i] : !row
    %v = memref.load %y[%i] : !row
    %at = arith.index_cast %i : index to i32
    %scaled = arith.muli %u, %at : i32
    %new = arith.addi %scaled, %v : i32
    memref.store %new, %y[%i] : !row
    scf.reduce(%new : i32) {
    ^bb0(%lhs: i32, %rhs: i32):
      %combined = arith.addi %lhs, %rhs : i32
      scf.reduce.return %combined : i32
    }
  }
  return %sum : i32
}

// c += a * b, for flat n by n matrices.
func.func @product(%a: memref<?xi32>, %b: memref<?xi32>, %c: memref<?xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%n, %n) step (%c1, %c1) {
    %row = arith.muli %i, %n : index
    %ij = arith.addi %row, %j : index
    %old = memref.load %c[%ij] : memref<?xi32>
    %new = scf.for %k = %c0 to %n step %c1 iter_args(%sum = %old) -> i32 {
      %ik = arith.addi %row, %k : index
      %other = arith.muli %k, %n : index
      %kj = arith.addi %other, %j : index
      %u = memref.load %a[%ik] : memref<?xi32>
      %v = memref.load %b[%kj] : memref<?xi32>
      %term = arith.muli %u, %v : i32
      %next = arith.addi %sum, %term : i32
      scf.yield %next : i32
    }
    memref.store %new, %c[%ij] : memref<?xi32>
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %c7 = arith.constant 7 : index
  %c25 = arith.constant 25 : index
  %c36 = arith.constant 36 : index
  %c1500 = arith.constant 1500 : index
  %c0_i32 = arith.constant 0 : i32
  %c31_i32 = arith.constant 31 : i32
  %a = memref.alloc(%c1500) : memref<?xi32>
  func.call @fill(%a, %c7) : (memref<?xi32>, index) -> ()
  %b = memref.alloc(%c1500) : memref<?xi32>
  func.call @fill(%b, %c5) : (memref<?xi32>, index) -> ()
  %c = memref.alloc(%c1500) : memref<?xi32>
  func.call @fill(%c, %c3) : (memref<?xi32>, index) -> ()
  %hash = scf.for %case = %c0 to %c25 step %c1 iter_args(%before = %c0_i32) -> i32 {
    %offset = arith.remui %case, %c5 : index
    %n = affine.apply affine_map<(case) -> (case floordiv 5 * 301)>(%case)
    %x = memref.subview %a[%offset] [%n] [1] : memref<?xi32> to !row
    %y = memref.subview %b[%offset] [%n] [1] : memref<?xi32> to !row
    %apart = func.call @update(%x, %y) : (!row, !row) -> i32
    %aliased = func.call @update(%y, %y) : (!row, !row) -> i32
    %scaled = arith.muli %before, %c31_i32 : i32
    %both = arith.subi %apart, %aliased : i32
    %after = arith.addi %scaled, %both : i32
    scf.yield %after : i32
  }
  vector.print %hash : i32
  func.call @print_hash(%b) : (memref<?xi32>) -> ()
  func.call @product(%a, %b, %c, %c36) : (memref<?xi32>, memref<?xi32>, memref<?xi32>, index) -> ()
  func.call @product(%a, %b, %c, %c3) : (memref<?xi32>, memref<?xi32>, memref<?xi32>, index) -> ()
  func.call @print_hash(%c) : (memref<?xi32>) -> ()
  return
}

// m[p] = (p * seed + 3) mod 23 - 9
func.func private @fill(%m: memref<?xi32>, %seed: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %m, %c0 : memref<?xi32>
  scf.for %p = %c0 to %n step %c1 {
    %v = affine.apply affine_map<(p)[seed] -> ((p * seed + 3) mod 23 - 9)>(%p)[%seed]
    %w = arith.index_cast %v : index to i32
    memref.store %w, %m[%p] : memref<?xi32>
  }
  return
}

// Prints h, where h = h * 31 + element, wrapping.
func.func private @print_hash(%m: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %k = arith.constant 31 : i32
  %n = memref.dim %m, %c0 : memref<?xi32>
  %h = scf.for %p = %c0 to %n step %c1 iter_args(%before = %zero) -> (i32) {
    %v = memref.load %m[%p] : memref<?xi32>
    %scaled = arith.muli %before, %k : i32
    %after = arith.addi %scaled, %v : i32
    scf.yield %after : i32
  }
  vector.print %h : i32
  return
}
