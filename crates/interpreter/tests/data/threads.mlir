// What only the reference fixes: subgroups of 32, and the order in which threads run. Each `// prints` is a line.
func.func @subgroups() {
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c20, %sy = %c2, %sz = %c1) {
    %lane = gpu.lane_id
    %subgroup = gpu.subgroup_id : index
    %x = arith.index_cast %lane : index to i32
    %one = arith.constant 1 : i32
    %four = arith.constant 4 : i32
    %width = arith.constant 32 : i32
    %sum = gpu.subgroup_reduce add %x : (i32) -> i32
    %cluster = gpu.subgroup_reduce add %x cluster(size = 2, stride = 4) : (i32) -> i32
    %xor, %v0 = gpu.shuffle xor %x, %four, %width : i32
    %up, %v1 = gpu.shuffle up %x, %four, %width : i32
    %down, %v2 = gpu.shuffle down %x, %one, %width : i32
    %is_second = arith.cmpi eq, %lane, %c1 : index
    scf.if %is_second {
      gpu.printf "%ld: %d %d %d %d %d\n", %subgroup, %sum, %cluster, %xor, %v1, %down : index, i32, i32, i32, i1, i32
    }
    gpu.terminator
  }
  // prints 0: 496 6 5 0 2
  // prints 1: 28 6 5 0 2
  return
}

// Lanes that skip a subgroup op must wait for the others before the next iteration.
func.func @reconvergence() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    scf.for %i = %c0 to %c3 step %c1 {
      %all = gpu.subgroup_reduce add %one : (i32) -> i32
      %low = arith.cmpi ule, %tx, %i : index
      scf.if %low {
        %some = gpu.subgroup_reduce add %one : (i32) -> i32
        %first = arith.cmpi eq, %tx, %c0 : index
        scf.if %first {
          gpu.printf "%d of %d\n", %some, %all : i32, i32
        }
      }
    }
    gpu.terminator
  }
  // prints 1 of 8
  // prints 2 of 8
  // prints 3 of 8
  return
}

// Each block has its own dynamic shared memory, and threads that have returned hold up no barrier.
func.func @early_return() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %bytes = arith.constant 16 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c5, %sy = %c1, %sz = %c1)
      dynamic_shared_memory_size %bytes {
    %raw = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %pair = memref.view %raw[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<2xindex, #gpu.address_space<workgroup>>
    %stays = arith.cmpi ult, %tx, %c2 : index
    cf.cond_br %stays, ^swap, ^end
  ^swap:
    %id = gpu.global_id x
    memref.store %id, %pair[%tx] : memref<2xindex, #gpu.address_space<workgroup>>
    gpu.barrier
    %other = arith.xori %tx, %c1 : index
    %seen = memref.load %pair[%other] : memref<2xindex, #gpu.address_space<workgroup>>
    gpu.printf "%lu", %seen : index
    cf.br ^end
  ^end:
    gpu.terminator
  }
  vector.print punctuation <newline>
  // prints 1065
  return
}

func.func @replicated() {
  %two = arith.constant 2 : index
  %three = arith.constant 3 : index
  %blocks = acc.par_width %two {par_dim = #acc.par_dim<block_x>}
  %threads = acc.par_width %three {par_dim = #acc.par_dim<thread_x>}
  acc.compute_region launch(%b = %blocks, %t = %threads) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c5 = arith.constant 5 : index
    %c100 = arith.constant 100 : index
    gangplank.replicate #acc<par_dims[block_x]> {
    ^bb0(%block: index, %block_count: index):
      %owners = memref.alloca() : memref<5xindex>
      gangplank.replicate #acc<par_dims[thread_x]> {
      ^bb0(%thread: index, %thread_count: index):
        scf.parallel (%i) = (%c0) to (%c5) step (%c1) {
          memref.store %thread, %owners[%i] : memref<5xindex>
        } {acc.par_dims = #acc<par_dims[thread_x]>}
        %sum = scf.parallel (%i) = (%c0) to (%c5) step (%c1) init (%c100) -> index {
          scf.reduce(%i : index) {
          ^bb0(%l: index, %r: index):
            %s = arith.addi %l, %r : index
            scf.reduce.return %s : index
          }
        } {acc.par_dims = #acc<par_dims[block_x, thread_x]>}
        %most = gangplank.all_reduce #acc<par_dims[thread_x]> %thread : (index) -> index {
        ^bb0(%l: index, %r: index):
          %m = arith.maxui %l, %r : index
          gangplank.yield %m : index
        }
        %is_first = arith.cmpi eq, %thread, %c0 : index
        scf.if %is_first {
          %all = vector.load %owners[%c0] : memref<5xindex>, vector<5xindex>
          gpu.printf "block %lu: %lu %lu ", %block, %sum, %most : index, index, index
          vector.print %all : vector<5xindex>
        }
        gangplank.yield
      }
      gangplank.yield
    }
    acc.yield
  }
  // prints block 0: 110 2 ( 0, 1, 2, 0, 1 )
  // prints block 1: 110 2 ( 0, 1, 2, 0, 1 )
  return
}

func.func @main() {
  call @subgroups() : () -> ()
  call @reconvergence() : () -> ()
  call @early_return() : () -> ()
  call @replicated() : () -> ()
  return
}
