// Barriers under a loop, a branch and a `while` that all threads steer by one word of a buffer that they also write.
// FXC believes no such condition to be uniform. Each step gives a thread its right neighbour's value, plus one.
memref.global @words : memref<5xi32> = dense<[10, 20, 30, 40, 2]>

func.func private @rotate(%value: i32, %i: index, %shared: memref<4xi32, #gpu.address_space<workgroup>>) -> i32 {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1 : i32
  memref.store %value, %shared[%i] : memref<4xi32, #gpu.address_space<workgroup>>
  gpu.barrier
  %next = arith.addi %i, %c1 : index
  %right = arith.remui %next, %c4 : index
  %other = memref.load %shared[%right] : memref<4xi32, #gpu.address_space<workgroup>>
  gpu.barrier
  %more = arith.addi %other, %one : i32
  return %more : i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %words = memref.get_global @words : memref<5xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1)
             workgroup(%shared : memref<4xi32, #gpu.address_space<workgroup>>) {
    %own = memref.load %words[%i] : memref<5xi32>
    %steps = memref.load %words[%c4] : memref<5xi32>
    %looped = scf.for %k = %zero to %steps step %one iter_args(%value = %own) -> i32 : i32 {
      %rotated = func.call @rotate(%value, %i, %shared) : (i32, index, memref<4xi32, #gpu.address_space<workgroup>>) -> i32
      scf.yield %rotated : i32
    }
    %several = arith.cmpi sgt, %steps, %one : i32
    %branched = scf.if %several -> i32 {
      %rotated = func.call @rotate(%looped, %i, %shared) : (i32, index, memref<4xi32, #gpu.address_space<workgroup>>) -> i32
      scf.yield %rotated : i32
    } else {
      scf.yield %looped : i32
    }
    %end:2 = scf.while (%left = %steps, %value = %branched) : (i32, i32) -> (i32, i32) {
      %again = arith.cmpi ne, %left, %zero : i32
      scf.condition(%again) %left, %value : i32, i32
    } do {
    ^bb0(%left: i32, %value: i32):
      %rotated = func.call @rotate(%value, %i, %shared) : (i32, index, memref<4xi32, #gpu.address_space<workgroup>>) -> i32
      %half = arith.shrui %left, %one : i32
      scf.yield %half, %rotated : i32, i32
    }
    memref.store %end#1, %words[%i] : memref<5xi32>
    gpu.terminator
  }
  %all = vector.load %words[%c0] : memref<5xi32>, vector<4xi32>
  vector.print %all : vector<4xi32>
  return
}
