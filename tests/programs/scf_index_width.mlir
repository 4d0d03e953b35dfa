// index is 64 bits: kernels that fit 32 bits for some arguments and not for others, and index values in memory.
func.func @residues(%out: memref<?xi32>, %first: index, %scale: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c33 = arith.constant 33 : index
  %c50 = arith.constant 50 : index
  %c1009 = arith.constant 1009 : index
  %last = arith.addi %first, %c50 : index
  scf.parallel (%i) = (%first) to (%last) step (%c1) {
    %product = arith.muli %i, %scale : index
    %unsigned = arith.remui %product, %c1009 : index
    %signed = arith.divsi %product, %c7 : index
    %high = arith.shrsi %product, %c33 : index
    %negative = arith.cmpi slt, %product, %c0 : index
    %picked = arith.select %negative, %high, %signed : index
    %sum = arith.addi %picked, %unsigned : index
    %v = arith.index_cast %sum : index to i32
    %at = arith.subi %i, %first : index
    memref.store %v, %out[%at] : memref<?xi32>
  }
  func.call @print_hash(%out) : (memref<?xi32>) -> ()
  return
}

func.func @main() {
  %c-5000000000 = arith.constant -5000000000 : index
  %c-20 = arith.constant -20 : index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c10 = arith.constant 10 : index
  %c30 = arith.constant 30 : index
  %c40 = arith.constant 40 : index
  %c50 = arith.constant 50 : index
  %c1000 = arith.constant 1000 : index
  %c77777 = arith.constant 77777 : index
  %c100000000 = arith.constant 100000000 : index
  %c2147483600 = arith.constant 2147483600 : index
  %c2147483630 = arith.constant 2147483630 : index
  %c2147483647 = arith.constant 2147483647 : index
  %out = memref.alloc(%c50) : memref<?xi32>
  func.call @fill(%out, %c1) : (memref<?xi32>, index) -> ()
  func.call @residues(%out, %c10, %c1000) : (memref<?xi32>, index, index) -> ()
  func.call @residues(%out, %c-20, %c1000) : (memref<?xi32>, index, index) -> ()
  func.call @residues(%out, %c10, %c100000000) : (memref<?xi32>, index, index) -> ()
  func.call @residues(%out, %c2147483630, %c1) : (memref<?xi32>, index, index) -> ()
  func.call @residues(%out, %c-5000000000, %c77777) : (memref<?xi32>, index, index) -> ()

  %powers = memref.alloc() : memref<40xindex>
  scf.parallel (%i) = (%c0) to (%c40) step (%c1) {
    %power = scf.for %k = %c0 to %i step %c1 iter_args(%p = %c1) -> index {
      %next = arith.muli %p, %c3 : index
      scf.yield %next : index
    }
    memref.store %power, %powers[%i] : memref<40xindex>
  }
  %sum = scf.parallel (%i) = (%c0) to (%c40) step (%c1) init (%c0) -> index {
    %power = memref.load %powers[%i] : memref<40xindex>
    %steps = scf.for %k = %c2147483600 to %c2147483647 step %c30 iter_args(%count = %power) -> index {
      %next = index.add %count, %k
      scf.yield %next : index
    }
    scf.reduce(%steps : index) {
    ^bb0(%lhs: index, %rhs: index):
      %combined = arith.addi %lhs, %rhs : index
      scf.reduce.return %combined : index
    }
  }
  vector.print %sum : index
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
