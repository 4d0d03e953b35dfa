// A block of one thread, whose loop would never end on the zeros that a software driver's idle lanes read.
func.func @main() {
  %count = memref.alloc() : memref<i32>
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %c1 = arith.constant 1 : index
  memref.store %zero, %count[] : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.while : () -> () {
      %seen = memref.load %count[] : memref<i32>
      %is_short = arith.cmpi slt, %seen, %three : i32
      scf.condition(%is_short)
    } do {
      %old = memref.load %count[] : memref<i32>
      %new = arith.addi %old, %one : i32
      memref.store %new, %count[] : memref<i32>
      scf.yield
    }
    gpu.terminator
  }
  %result = memref.load %count[] : memref<i32>
  vector.print %result : i32
  return
}
