// scf.forall with and without a mapping, an imperfect nest, and reductions by an unknown combiner and of vectors.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %c40 = arith.constant 40 : index
  %c60 = arith.constant 60 : index
  %c100 = arith.constant 100 : index
  %c2399 = arith.constant 2399 : index
  %c2400 = arith.constant 2400 : index
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c2_i32 = arith.constant 2 : i32
  %c11_i32 = arith.constant 11 : i32
  %a = memref.alloc(%c2400) : memref<?xi32>
  func.call @fill(%a, %c7) : (memref<?xi32>, index) -> ()
  %sums = memref.alloc(%c40) : memref<?xi32>
  func.call @fill(%sums, %c3) : (memref<?xi32>, index) -> ()
  scf.forall (%i, %j) in (4, 6) {
    scf.forall (%k) = (3) to (%c100) step (2) {
      %at = affine.apply affine_map<(i, j, k) -> (i * 600 + j * 100 + k)>(%i, %j, %k)
      %x = memref.load %a[%at] : memref<?xi32>
      %position = arith.index_cast %at : index to i32
      %y = arith.xori %x, %position : i32
      memref.store %y, %a[%at] : memref<?xi32>
    } {mapping = [#gpu.thread<x>]}
  } {mapping = [#gpu.block<x>, #gpu.block<y>]}
  scf.forall (%row) in (%c40) {
    %start = arith.muli %row, %c60 : index
    %sum = scf.parallel (%j) = (%c0) to (%c60) step (%c1) init (%c0_i32) -> i32 {
      %at = arith.addi %start, %j : index
      %x = memref.load %a[%at] : memref<?xi32>
      scf.reduce(%x : i32) {
      ^bb0(%lhs: i32, %rhs: i32):
        %combined = arith.addi %lhs, %rhs : i32
        scf.reduce.return %combined : i32
      }
    }
    %old = memref.load %sums[%row] : memref<?xi32>
    %new = arith.subi %sum, %old : i32
    memref.store %new, %sums[%row] : memref<?xi32>
  }
  func.call @print_hash(%a) : (memref<?xi32>) -> ()
  func.call @print_hash(%sums) : (memref<?xi32>) -> ()

  // x + y + 2xy is associative, and its neutral value is not one that could be guessed.
  %folded = scf.parallel (%i) = (%c7) to (%c2399) step (%c1) init (%c11_i32) -> i32 {
    %x = memref.load %a[%i] : memref<?xi32>
    %y = arith.addi %x, %c1_i32 : i32
    scf.reduce(%y : i32) {
    ^bb0(%lhs: i32, %rhs: i32):
      %product = arith.muli %lhs, %rhs : i32
      %twice = arith.muli %product, %c2_i32 : i32
      %sum = arith.addi %lhs, %rhs : i32
      %combined = arith.addi %sum, %twice : i32
      scf.reduce.return %combined : i32
    }
  }
  vector.print %folded : i32

  %start = vector.load %sums[%c1] : memref<?xi32>, vector<3xi32>
  %lanes = scf.parallel (%i) = (%c0) to (%c2400) step (%c3) init (%start) -> vector<3xi32> {
    %x = vector.load %a[%i] : memref<?xi32>, vector<3xi32>
    scf.reduce(%x : vector<3xi32>) {
    ^bb0(%lhs: vector<3xi32>, %rhs: vector<3xi32>):
      %combined = arith.addi %lhs, %rhs : vector<3xi32>
      scf.reduce.return %combined : vector<3xi32>
    }
  }
  vector.print %lanes : vector<3xi32>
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
