// More blocks than iterations, around a loop that ends only by what it loads. The spare blocks load
// nothing, and must still leave it.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0 : i32
  %rounds = memref.alloc() : memref<5xi32>
  %rows = memref.alloc() : memref<5x8xi32>
  scf.for %i = %c0 to %c5 step %c1 {
    %done = arith.index_cast %i : index to i32
    memref.store %done, %rounds[%i] : memref<5xi32>
    scf.for %j = %c0 to %c8 step %c1 {
      memref.store %zero, %rows[%i, %j] : memref<5x8xi32>
    }
  }
  %gangs = acc.par_width %c8 {par_dim = #acc.par_dim<block_x>}
  acc.compute_region launch(%bx = %gangs) ins(%counts = %rounds, %a = %rows) : (memref<5xi32>, memref<5x8xi32>) {
    %first = arith.constant 0 : index
    %step = arith.constant 1 : index
    %height = arith.constant 5 : index
    %width = arith.constant 8 : index
    %one = arith.constant 1 : i32
    %three = arith.constant 3 : i32
    scf.parallel (%i) = (%first) to (%height) step (%step) {
      scf.while : () -> () {
        %count = memref.load %counts[%i] : memref<5xi32>
        %goes_on = arith.cmpi slt, %count, %three : i32
        scf.condition(%goes_on)
      } do {
        scf.parallel (%j) = (%first) to (%width) step (%step) {
          %old = memref.load %a[%i, %j] : memref<5x8xi32>
          %new = arith.addi %old, %one : i32
          memref.store %new, %a[%i, %j] : memref<5x8xi32>
        } {acc.par_dims = #acc<par_dims[thread_x]>}
        %count = memref.load %counts[%i] : memref<5xi32>
        %next = arith.addi %count, %one : i32
        memref.store %next, %counts[%i] : memref<5xi32>
        scf.yield
      }
    } {acc.par_dims = #acc<par_dims[block_x]>}
    acc.yield
  }
  scf.for %i = %c0 to %c5 step %c1 {
    %element = memref.load %rows[%i, %i] : memref<5x8xi32>
    vector.print %element : i32
  }
  memref.dealloc %rounds : memref<5xi32>
  memref.dealloc %rows : memref<5x8xi32>
  return
}
