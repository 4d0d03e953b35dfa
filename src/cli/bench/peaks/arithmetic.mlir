// Each thread has eight chains of multiply-adds, so that none waits for its own last result.
// `!float` is defined before this text.
!chains = vector<8x!float>

func.func @main(%n: index, %a: !float, %b: !float) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rounds = arith.constant 128 : index
  %results = gpu.alloc (%n) : memref<?x!float>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %id = arith.index_cast %i : index to i32
    %ids = vector.broadcast %id : i32 to vector<8xi32>
    %lanes = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7]> : vector<8xi32>
    %seeds = arith.addi %ids, %lanes : vector<8xi32>
    %first = arith.sitofp %seeds : vector<8xi32> to !chains
    %as = vector.broadcast %a : !float to !chains
    %bs = vector.broadcast %b : !float to !chains
    %last = scf.for %round = %c0 to %rounds step %c1 iter_args(%x0 = %first) -> !chains {
      %p0 = arith.mulf %x0, %as fastmath<contract> : !chains
      %x1 = arith.addf %p0, %bs fastmath<contract> : !chains
      %p1 = arith.mulf %x1, %as fastmath<contract> : !chains
      %x2 = arith.addf %p1, %bs fastmath<contract> : !chains
      %p2 = arith.mulf %x2, %as fastmath<contract> : !chains
      %x3 = arith.addf %p2, %bs fastmath<contract> : !chains
      %p3 = arith.mulf %x3, %as fastmath<contract> : !chains
      %x4 = arith.addf %p3, %bs fastmath<contract> : !chains
      %p4 = arith.mulf %x4, %as fastmath<contract> : !chains
      %x5 = arith.addf %p4, %bs fastmath<contract> : !chains
      %p5 = arith.mulf %x5, %as fastmath<contract> : !chains
      %x6 = arith.addf %p5, %bs fastmath<contract> : !chains
      %p6 = arith.mulf %x6, %as fastmath<contract> : !chains
      %x7 = arith.addf %p6, %bs fastmath<contract> : !chains
      %p7 = arith.mulf %x7, %as fastmath<contract> : !chains
      %x8 = arith.addf %p7, %bs fastmath<contract> : !chains
      scf.yield %x8 : !chains
    }
    %sum = vector.reduction <add>, %last : !chains into !float
    memref.store %sum, %results[%i] : memref<?x!float>
  }
  gpu.dealloc %results : memref<?x!float>
  return
}
