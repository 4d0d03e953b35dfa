// Arrays that belong to a worker, to a block and to a thread: in workgroup memory, and in scratch when large or dynamic.
func.func @reverse_rows(%a: memref<?xi32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%row) = (%c0) to (%rows) step (%c1) {
    %copy = memref.alloca(%n) : memref<?xi32>
    %start = arith.muli %row, %n : index
    scf.parallel (%j) = (%c0) to (%n) step (%c1) {
      %at = arith.addi %start, %j : index
      %x = memref.load %a[%at] : memref<?xi32>
      memref.store %x, %copy[%j] : memref<?xi32>
    }
    scf.parallel (%j) = (%c0) to (%n) step (%c1) {
      %mirror = affine.apply affine_map<(j)[n] -> (n - 1 - j)>(%j)[%n]
      %x = memref.load %copy[%mirror] : memref<?xi32>
      %at = arith.addi %start, %j : index
      memref.store %x, %a[%at] : memref<?xi32>
    }
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c30 = arith.constant 30 : index
  %c70 = arith.constant 70 : index
  %c90 = arith.constant 90 : index
  %c100 = arith.constant 100 : index
  %c300 = arith.constant 300 : index
  %c1500 = arith.constant 1500 : index
  %c9000 = arith.constant 9000 : index
  %a = memref.alloc(%c9000) : memref<?xi32>
  func.call @fill(%a, %c7) : (memref<?xi32>, index) -> ()
  scf.parallel (%row) = (%c0) to (%c300) step (%c1) {
    %copy = memref.alloca() : memref<30xi32>
    scf.parallel (%j) = (%c0) to (%c30) step (%c1) {
      %at = affine.apply affine_map<(row, j) -> (row * 30 + j)>(%row, %j)
      %x = memref.load %a[%at] : memref<?xi32>
      memref.store %x, %copy[%j] : memref<30xi32>
    } {acc.par_dims = #acc<par_dims[thread_x]>}
    scf.parallel (%j) = (%c0) to (%c30) step (%c1) {
      %next = affine.apply affine_map<(row, j) -> ((j + row) mod 30)>(%row, %j)
      %x = memref.load %copy[%next] : memref<30xi32>
      %at = affine.apply affine_map<(row, j) -> (row * 30 + j)>(%row, %j)
      memref.store %x, %a[%at] : memref<?xi32>
    } {acc.par_dims = #acc<par_dims[thread_x]>}
  } {acc.par_dims = #acc<par_dims[block_x, thread_y]>}
  func.call @print_hash(%a) : (memref<?xi32>) -> ()

  func.call @reverse_rows(%a, %c100, %c90) : (memref<?xi32>, index, index) -> ()
  func.call @print_hash(%a) : (memref<?xi32>) -> ()

  scf.parallel (%i) = (%c0) to (%c70) step (%c1) {
    %large = memref.alloc() : memref<1500xi32>
    scf.for %k = %c0 to %c1500 step %c100 {
      %at = arith.addi %k, %i : index
      %v = arith.index_cast %at : index to i32
      memref.store %v, %large[%k] : memref<1500xi32>
    }
    %k = affine.apply affine_map<(i) -> (i mod 15 * 100)>(%i)
    %v = memref.load %large[%k] : memref<1500xi32>
    memref.store %v, %a[%i] : memref<?xi32>
    memref.dealloc %large : memref<1500xi32>
  }
  func.call @print_hash(%a) : (memref<?xi32>) -> ()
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
