// Thread loops under an if, a for and a while whose conditions differ between the rows of one block.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c7 = arith.constant 7 : index
  %c37 = arith.constant 37 : index
  %c100 = arith.constant 100 : index
  %c3700 = arith.constant 3700 : index
  %c-99_i32 = arith.constant -99 : i32
  %c1_i32 = arith.constant 1 : i32
  %c2_i32 = arith.constant 2 : i32
  %c20_i32 = arith.constant 20 : i32
  %c200_i32 = arith.constant 200 : i32
  %a = memref.alloc(%c3700) : memref<?xi32>
  func.call @fill(%a, %c7) : (memref<?xi32>, index) -> ()
  %out = memref.alloc(%c37) : memref<?xi32>
  func.call @fill(%out, %c5) : (memref<?xi32>, index) -> ()
  scf.parallel (%row) = (%c0) to (%c37) step (%c1) {
    %start = arith.muli %row, %c100 : index
    %end = arith.addi %start, %c100 : index
    %passes = arith.remui %row, %c4 : index
    scf.for %pass = %c0 to %passes step %c1 {
      %top = scf.parallel (%j) = (%start) to (%end) step (%c1) init (%c-99_i32) -> i32 {
        %x = memref.load %a[%j] : memref<?xi32>
        scf.reduce(%x : i32) {
        ^bb0(%lhs: i32, %rhs: i32):
          %combined = arith.maxsi %lhs, %rhs : i32
          scf.reduce.return %combined : i32
        }
      } {acc.par_dims = #acc<par_dims[thread_x]>}
      scf.parallel (%j) = (%start) to (%end) step (%c1) {
        %x = memref.load %a[%j] : memref<?xi32>
        %y = arith.addi %x, %top : i32
        memref.store %y, %a[%j] : memref<?xi32>
      } {acc.par_dims = #acc<par_dims[thread_x]>}
    }
    %third = arith.remui %row, %c3 : index
    %chosen = arith.cmpi eq, %third, %c0 : index
    %seed = scf.if %chosen -> i32 {
      %sum = scf.parallel (%j) = (%start) to (%end) step (%c3) init (%c1_i32) -> i32 {
        %x = memref.load %a[%j] : memref<?xi32>
        scf.reduce(%x : i32) {
        ^bb0(%lhs: i32, %rhs: i32):
          %combined = arith.addi %lhs, %rhs : i32
          scf.reduce.return %combined : i32
        }
      } {acc.par_dims = #acc<par_dims[thread_x]>}
      scf.yield %sum : i32
    } else {
      %x = memref.load %a[%start] : memref<?xi32>
      scf.yield %x : i32
    }
    %grown = scf.while (%v = %seed) : (i32) -> i32 {
      %small = arith.cmpi slt, %v, %c200_i32 : i32
      scf.condition(%small) %v : i32
    } do {
    ^bb0(%v: i32):
      %next = scf.parallel (%j) = (%c0) to (%row) step (%c1) init (%v) -> i32 {
        scf.reduce(%c2_i32 : i32) {
        ^bb0(%lhs: i32, %rhs: i32):
          %combined = arith.addi %lhs, %rhs : i32
          scf.reduce.return %combined : i32
        }
      } {acc.par_dims = #acc<par_dims[thread_x]>}
      %bumped = arith.addi %next, %c20_i32 : i32
      scf.yield %bumped : i32
    }
    %old = memref.load %out[%row] : memref<?xi32>
    %new = arith.addi %old, %grown : i32
    memref.store %new, %out[%row] : memref<?xi32>
  } {acc.par_dims = #acc<par_dims[block_x, thread_y]>}
  func.call @print_hash(%a) : (memref<?xi32>) -> ()
  func.call @print_hash(%out) : (memref<?xi32>) -> ()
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
