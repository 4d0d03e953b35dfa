// The lanes that pad a block of five threads must stay out of a loop with barriers too, since they never read its end.
memref.global @table : memref<8xi32> = dense<[11, 12, 13, 14, 15, 16, 17, 18]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %table = memref.get_global @table : memref<8xi32>
  %out = memref.alloc() : memref<5xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c5, %sy = %c1, %sz = %c1)
             workgroup(%shared : memref<5xi32, #gpu.address_space<workgroup>>) {
    %start = memref.load %table[%i] : memref<8xi32>
    %own = arith.index_cast %i : index to i32
    %mirror = arith.subi %c4, %i : index
    // Three rounds, in each of which a thread adds its mirror's sum to its own.
    %end:2 = scf.while (%k = %i, %sum = %own) : (index, i32) -> (index, i32) {
      %x = memref.load %table[%k] : memref<8xi32>
      %rounds = arith.subi %x, %start : i32
      %three = arith.constant 3 : i32
      %again = arith.cmpi ne, %rounds, %three : i32
      scf.condition(%again) %k, %sum : index, i32
    } do {
    ^bb0(%k: index, %sum: i32):
      memref.store %sum, %shared[%i] : memref<5xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      %other = memref.load %shared[%mirror] : memref<5xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      %both = arith.addi %sum, %other : i32
      %next = arith.addi %k, %c1 : index
      scf.yield %next, %both : index, i32
    }
    %marked = arith.addi %end#1, %own : i32
    memref.store %marked, %out[%i] : memref<5xi32>
    gpu.terminator
  }
  %all = vector.load %out[%c0] : memref<5xi32>, vector<5xi32>
  vector.print %all : vector<5xi32>
  return
}
