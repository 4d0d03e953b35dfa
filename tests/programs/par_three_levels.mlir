// A reduction at every level: blocks, thread_z, thread_y and thread_x, with ragged bounds and an atomic between them.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %c7 = arith.constant 7 : index
  %c11 = arith.constant 11 : index
  %c35 = arith.constant 35 : index
  %c41 = arith.constant 41 : index
  %c500 = arith.constant 500 : index
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c3_i32 = arith.constant 3 : i32
  %c7_i32 = arith.constant 7 : i32
  %a = memref.alloc(%c500) : memref<?xi32>
  func.call @fill(%a, %c11) : (memref<?xi32>, index) -> ()
  %tickets = memref.alloc(%c35) : memref<?xi32>
  func.call @fill(%tickets, %c2) : (memref<?xi32>, index) -> ()
  %total = scf.parallel (%b) = (%c0) to (%c7) step (%c1) init (%c3_i32) -> i32 {
    %planes = scf.parallel (%z) = (%c0) to (%c5) step (%c1) init (%c0_i32) -> i32 {
      %slot = affine.apply affine_map<(b, z) -> (b * 5 + z)>(%b, %z)
      %ticket = memref.atomic_rmw addi %c7_i32, %tickets[%slot] : (i32, memref<?xi32>) -> i32
      %rows = arith.addi %z, %b : index
      %plane = scf.parallel (%y) = (%c0) to (%rows) step (%c1) init (%c1_i32) -> i32 {
        %length = arith.muli %y, %c41 : index
        %line = scf.parallel (%x) = (%z) to (%length) step (%c2) init (%ticket) -> i32 {
          %v = memref.load %a[%x] : memref<?xi32>
          %u = arith.muli %v, %ticket : i32
          scf.reduce(%u : i32) {
          ^bb0(%lhs: i32, %rhs: i32):
            %combined = arith.addi %lhs, %rhs : i32
            scf.reduce.return %combined : i32
          }
        } {acc.par_dims = #acc<par_dims[thread_x]>}
        scf.reduce(%line : i32) {
        ^bb0(%lhs: i32, %rhs: i32):
          %combined = arith.xori %lhs, %rhs : i32
          scf.reduce.return %combined : i32
        }
      } {acc.par_dims = #acc<par_dims[thread_y]>}
      scf.reduce(%plane : i32) {
      ^bb0(%lhs: i32, %rhs: i32):
        %combined = arith.addi %lhs, %rhs : i32
        scf.reduce.return %combined : i32
      }
    } {acc.par_dims = #acc<par_dims[thread_z]>}
    %odd = arith.ori %planes, %c1_i32 : i32
    scf.reduce(%odd : i32) {
    ^bb0(%lhs: i32, %rhs: i32):
      %combined = arith.muli %lhs, %rhs : i32
      scf.reduce.return %combined : i32
    }
  } {acc.par_dims = #acc<par_dims[block_x]>}
  vector.print %total : i32
  func.call @print_hash(%tickets) : (memref<?xi32>) -> ()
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
