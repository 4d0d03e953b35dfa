// One compute region that takes several launches: scalars, a reduction, a private array and a loop bound pass between them.
func.func @main() {
  %c7 = arith.constant 7 : index
  %c3000 = arith.constant 3000 : index
  %data = memref.alloc(%c3000) : memref<?xi32>
  func.call @fill(%data, %c7) : (memref<?xi32>, index) -> ()
  %results:2 = acc.compute_region ins(%a = %data) : (memref<?xi32>) -> (i32, index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c5 = arith.constant 5 : index
    %c200 = arith.constant 200 : index
    %c2999 = arith.constant 2999 : index
    %c3000 = arith.constant 3000 : index
    %c0_i32 = arith.constant 0 : i32
    %c2_i32 = arith.constant 2 : i32
    %c3_i32 = arith.constant 3 : i32
    %first = memref.load %a[%c0] : memref<?xi32>
    %sum = scf.parallel (%i) = (%c0) to (%c3000) step (%c1) init (%c0_i32) -> i32 {
      %x = memref.load %a[%i] : memref<?xi32>
      %y = arith.subi %x, %first : i32
      memref.store %y, %a[%i] : memref<?xi32>
      scf.reduce(%y : i32) {
      ^bb0(%lhs: i32, %rhs: i32):
        %combined = arith.addi %lhs, %rhs : i32
        scf.reduce.return %combined : i32
      }
    } {acc.par_dims = #acc<par_dims[block_x, thread_x]>}
    scf.parallel (%i) = (%c0) to (%c3000) step (%c1) {
      %x = memref.load %a[%i] : memref<?xi32>
      %tripled = arith.muli %x, %c3_i32 : i32
      %y = arith.addi %tripled, %sum : i32
      memref.store %y, %a[%i] : memref<?xi32>
    }
    %fifth = memref.load %a[%c5] : memref<?xi32>
    %whole = arith.index_cast %fifth : i32 to index
    %n = affine.apply affine_map<(x) -> (x mod 100 + 900)>(%whole)
    %kept = memref.alloca() : memref<1000xi32>
    scf.parallel (%i) = (%c0) to (%n) step (%c1) {
      %mirror = arith.subi %c2999, %i : index
      %x = memref.load %a[%mirror] : memref<?xi32>
      memref.store %x, %kept[%i] : memref<1000xi32>
    }
    scf.parallel (%i) = (%c0) to (%n) step (%c1) {
      %mirror = affine.apply affine_map<(i, n) -> (n - 1 - i)>(%i, %n)
      %x = memref.load %kept[%mirror] : memref<1000xi32>
      %twice = arith.muli %x, %c2_i32 : i32
      %old = memref.load %a[%i] : memref<?xi32>
      %y = arith.addi %old, %twice : i32
      memref.store %y, %a[%i] : memref<?xi32>
    }
    // These loops depend on each other from pass to pass, so they stay in one block.
    scf.for %pass = %c0 to %c3 step %c1 {
      scf.parallel (%i) = (%c0) to (%c200) step (%c1) {
        %next = arith.addi %i, %c1 : index
        %x = memref.load %a[%i] : memref<?xi32>
        %y = memref.load %a[%next] : memref<?xi32>
        %z = arith.addi %x, %y : i32
        memref.store %z, %kept[%i] : memref<1000xi32>
      } {acc.par_dims = #acc<par_dims[block_x, thread_x]>}
      scf.parallel (%i) = (%c0) to (%c200) step (%c1) {
        %x = memref.load %kept[%i] : memref<1000xi32>
        memref.store %x, %a[%i] : memref<?xi32>
      } {acc.par_dims = #acc<par_dims[block_x, thread_x]>}
    }
    acc.yield %sum, %n : i32, index
  }
  vector.print %results#0 : i32
  vector.print %results#1 : index
  func.call @print_hash(%data) : (memref<?xi32>) -> ()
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
