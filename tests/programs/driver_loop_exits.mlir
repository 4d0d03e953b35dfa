// Lanes leave loops in different rounds, and each keeps what it read last. Blocks of one thread take locks.
memref.global @table : memref<16xi32> = dense<[11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26]>
memref.global @least : memref<2xf64> = dense<9.0>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %table = memref.get_global @table : memref<16xi32>
  %out = memref.alloc() : memref<2x8xi32>
  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    %last:2 = scf.while (%k = %c0) : (index) -> (index, i32) {
      %at = arith.addi %k, %i : index
      %x = memref.load %table[%at] : memref<16xi32>
      %again = arith.cmpi slt, %k, %i : index
      scf.condition(%again) %k, %x : index, i32
    } do {
    ^bb0(%k: index, %x: i32):
      %next = arith.addi %k, %c1 : index
      scf.yield %next : index
    }
    memref.store %last#1, %out[%c0, %i] : memref<2x8xi32>

    %wanted = memref.load %table[%i] : memref<16xi32>
    %place = scf.while (%k = %c0) : (index) -> index {
      %x = memref.load %table[%k] : memref<16xi32>
      %again = arith.cmpi slt, %x, %wanted : i32
      scf.condition(%again) %k : index
    } do {
    ^bb0(%k: index):
      %next = arith.addi %k, %c1 : index
      scf.yield %next : index
    }
    %found = memref.load %table[%place] : memref<16xi32>
    memref.store %found, %out[%c1, %i] : memref<2x8xi32>
  }
  %first = vector.load %out[%c0, %c0] : memref<2x8xi32>, vector<8xi32>
  %second = vector.load %out[%c1, %c0] : memref<2x8xi32>, vector<8xi32>
  vector.print %first : vector<8xi32>
  vector.print %second : vector<8xi32>

  %least = memref.get_global @least : memref<2xf64>
  scf.parallel (%i) = (%c0) to (%c1) step (%c1) {
    scf.for %k = %c1 to %c8 step %c1 {
      %whole = arith.index_cast %k : index to i32
      %x = arith.sitofp %whole : i32 to f64
      %old = memref.atomic_rmw minimumf %x, %least[%i] : (f64, memref<2xf64>) -> f64
    }
  } {acc.par_dims = #acc<par_dims[block_x]>}
  %result = memref.load %least[%c0] : memref<2xf64>
  vector.print %result : f64
  return
}
