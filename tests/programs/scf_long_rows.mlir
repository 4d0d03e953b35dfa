// More rows than one dispatch has blocks, and then one row too long for a small block on a driver that caps loops.
func.func @rows(%n: index, %m: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %t = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%c0_i32) -> i32 {
    %s = scf.parallel (%j) = (%c0) to (%m) step (%c1) init (%c0_i32) -> i32 {
      %x = arith.index_cast %j : index to i32
      scf.reduce(%x : i32) {
      ^bb0(%lhs: i32, %rhs: i32):
        %combined = arith.addi %lhs, %rhs : i32
        scf.reduce.return %combined : i32
      }
    }
    scf.reduce(%s : i32) {
    ^bb0(%lhs: i32, %rhs: i32):
      %combined = arith.addi %lhs, %rhs : i32
      scf.reduce.return %combined : i32
    }
  }
  return %t : i32
}
func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c70001 = arith.constant 70001 : index
  %c5000000 = arith.constant 5000000 : index
  %a = func.call @rows(%c70001, %c3) : (index, index) -> i32
  vector.print %a : i32
  %b = func.call @rows(%c1, %c5000000) : (index, index) -> i32
  vector.print %b : i32
  return
}
