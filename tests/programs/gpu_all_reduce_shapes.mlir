// Sums in a loop, on blocks of many shapes that are sized at launch or when compiling, some reached by only part of the block.

func.func private @sums(%t: index, %out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %seven = arith.constant 7 : i32
  %id = arith.index_cast %t : index to i32
  %mixed = scf.for %round = %c0 to %c3 step %c1 iter_args(%value = %id) -> i32 {
    %sum = gpu.all_reduce add %value uniform {} : (i32) -> i32
    %scaled = arith.muli %sum, %seven : i32
    %next = arith.xori %scaled, %id : i32
    scf.yield %next : i32
  }
  %rest = arith.remui %t, %c3 : index
  %takes_part = arith.cmpi eq, %rest, %c0 : index
  %result = scf.if %takes_part -> i32 {
    %sum = gpu.all_reduce add %mixed {} : (i32) -> i32
    scf.yield %sum : i32
  } else {
    scf.yield %mixed : i32
  }
  memref.store %result, %out[%t] : memref<?xi32>
  return
}

func.func private @show(%out: memref<?xi32>, %threads: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %prime = arith.constant 31 : i32
  %hash = scf.for %i = %c0 to %threads step %c1 iter_args(%so_far = %zero) -> i32 {
    %value = memref.load %out[%i] : memref<?xi32>
    %shifted = arith.muli %so_far, %prime : i32
    %next = arith.addi %shifted, %value : i32
    scf.yield %next : i32
  }
  vector.print %hash : i32
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %c17 = arith.constant 17 : index
  %c64 = arith.constant 64 : index
  %c100 = arith.constant 100 : index
  %c256 = arith.constant 256 : index
  %out = memref.alloc(%c256) : memref<?xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%x, %y, %z) in (%sx = %c256, %sy = %c1, %sz = %c1) {
    func.call @sums(%x, %out) : (index, memref<?xi32>) -> ()
    gpu.terminator
  }
  func.call @show(%out, %c256) : (memref<?xi32>, index) -> ()
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%x, %y, %z) in (%sx = %c100, %sy = %c1, %sz = %c1) {
    func.call @sums(%x, %out) : (index, memref<?xi32>) -> ()
    gpu.terminator
  }
  func.call @show(%out, %c100) : (memref<?xi32>, index) -> ()
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%x, %y, %z) in (%sx = %c16, %sy = %c4, %sz = %c1) {
    %t = affine.linearize_index [%y, %x] by (4, 16) : index
    func.call @sums(%t, %out) : (index, memref<?xi32>) -> ()
    gpu.terminator
  }
  func.call @show(%out, %c64) : (memref<?xi32>, index) -> ()
  scf.for %width = %c1 to %c64 step %c17 {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%x, %y, %z) in (%sx = %width, %sy = %c1, %sz = %c4) {
      %t = affine.linearize_index [%z, %x] by (4, %width) : index
      func.call @sums(%t, %out) : (index, memref<?xi32>) -> ()
      gpu.terminator
    }
    %threads = arith.muli %width, %c4 : index
    func.call @show(%out, %threads) : (memref<?xi32>, index) -> ()
  }
  return
}
