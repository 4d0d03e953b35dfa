// Replicated regions: loops shared among their units, a reduction that every unit gets, a barrier, and ids and widths.
func.func @main() {
  %c5 = arith.constant 5 : index
  %c7 = arith.constant 7 : index
  %c24 = arith.constant 24 : index
  %c120 = arith.constant 120 : index
  %c600 = arith.constant 600 : index
  %data = memref.alloc(%c600) : memref<?xi32>
  func.call @fill(%data, %c7) : (memref<?xi32>, index) -> ()
  %results = memref.alloc(%c120) : memref<?xi32>
  func.call @fill(%results, %c5) : (memref<?xi32>, index) -> ()
  %gangs = acc.par_width %c5 {par_dim = #acc.par_dim<block_x>}
  %lanes = acc.par_width %c24 {par_dim = #acc.par_dim<thread_x>}
  acc.compute_region launch(%bx = %gangs, %tx = %lanes) ins(%a = %data, %out = %results) : (memref<?xi32>, memref<?xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c120 = arith.constant 120 : index
    %c600 = arith.constant 600 : index
    %c0_i32 = arith.constant 0 : i32
    gangplank.replicate #acc<par_dims[block_x]> {
    ^bb0(%gang: index, %count: index):
      scf.parallel (%i) = (%c0) to (%c600) step (%c1) {
        %x = memref.load %a[%i] : memref<?xi32>
        %y = arith.addi %x, %x : i32
        memref.store %y, %a[%i] : memref<?xi32>
      } {acc.par_dims = #acc<par_dims[block_x, thread_x]>}
      gangplank.yield
    }
    gangplank.replicate #acc<par_dims[block_x]> {
    ^bb0(%gang: index, %count: index):
      %ring = memref.alloca() : memref<24xi32>
      %start = arith.muli %gang, %c120 : index
      %end = arith.addi %start, %c120 : index
      gangplank.replicate #acc<par_dims[thread_x]> {
      ^bb0(%lane: index, %width: index):
        %sum = scf.parallel (%i) = (%start) to (%end) step (%c1) init (%c0_i32) -> i32 {
          %x = memref.load %a[%i] : memref<?xi32>
          scf.reduce(%x : i32) {
          ^bb0(%lhs: i32, %rhs: i32):
            %combined = arith.addi %lhs, %rhs : i32
            scf.reduce.return %combined : i32
          }
        } {acc.par_dims = #acc<par_dims[thread_x]>}
        %product = arith.muli %lane, %gang : index
        %own = arith.addi %product, %count : index
        %own_i32 = arith.index_cast %own : index to i32
        %mine = arith.addi %sum, %own_i32 : i32
        memref.store %mine, %ring[%lane] : memref<24xi32>
        gpu.barrier
        %next = arith.addi %lane, %c1 : index
        %neighbour = arith.remui %next, %width : index
        %theirs = memref.load %ring[%neighbour] : memref<24xi32>
        %row = arith.muli %gang, %tx : index
        %at = arith.addi %row, %lane : index
        %old = memref.load %out[%at] : memref<?xi32>
        %new = arith.addi %old, %theirs : i32
        memref.store %new, %out[%at] : memref<?xi32>
        gangplank.yield
      }
      gangplank.yield
    }
    acc.yield
  }
  func.call @print_hash(%data) : (memref<?xi32>) -> ()
  func.call @print_hash(%results) : (memref<?xi32>) -> ()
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
