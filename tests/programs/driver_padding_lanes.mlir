// A block of three threads is padded with lanes that read only zeros. They must not keep a loop from ending.
memref.global @table : memref<8xi32> = dense<[11, 12, 13, 14, 15, 16, 17, 18]>
memref.global @least : memref<1xi32> = dense<5>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %table = memref.get_global @table : memref<8xi32>
  %least = memref.get_global @least : memref<1xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %wanted = arith.constant 17 : i32
    %place = scf.while (%k = %i) : (index) -> index {
      %x = memref.load %table[%k] : memref<8xi32>
      %again = arith.cmpi ne, %x, %wanted : i32
      scf.condition(%again) %k : index
    } do {
    ^bb0(%k: index):
      %next = arith.addi %k, %c1 : index
      scf.yield %next : index
    }
    gpu.barrier
    %back = arith.subi %i, %place : index
    %candidate = arith.index_cast %back : index to i32
    %old = memref.atomic_rmw mins %candidate, %least[%c0] : (i32, memref<1xi32>) -> i32
    gpu.terminator
  }
  %result = memref.load %least[%c0] : memref<1xi32>
  vector.print %result : i32
  return
}
