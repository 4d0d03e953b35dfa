// The reductions of `affine.parallel` that no `arith` op does on its own: extremes of integers with a sign, and `assign`.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %c37 = arith.constant 37 : i32
  %c101 = arith.constant 101 : i32
  %c70 = arith.constant 70 : i32
  // x[i] = i * 37 % 101 - 70
  %x = memref.alloc() : memref<100xi32>
  %signed = memref.alloc() : memref<100xsi32>
  scf.for %i = %c0 to %c100 step %c1 {
    %0 = arith.index_cast %i : index to i32
    %1 = arith.muli %0, %c37 : i32
    %2 = arith.remsi %1, %c101 : i32
    %3 = arith.subi %2, %c70 : i32
    memref.store %3, %x[%i] : memref<100xi32>
    %4 = builtin.unrealized_conversion_cast %3 : i32 to si32
    memref.store %4, %signed[%i] : memref<100xsi32>
  }

  %most, %least, %unsigned_most = affine.parallel (%i) = (0) to (100) reduce ("maxs", "mins", "maxu") -> (si32, si32, ui8) {
    %value = affine.load %signed[%i] : memref<100xsi32>
    %word = affine.load %x[%i] : memref<100xi32>
    %byte = arith.trunci %word : i32 to i8
    %unsigned = builtin.unrealized_conversion_cast %byte : i8 to ui8
    affine.yield %value, %value, %unsigned : si32, si32, ui8
  }
  vector.print %most : si32
  vector.print %least : si32
  vector.print %unsigned_most : ui8

  // The last iteration has i = 6 and j = 8.
  %sum, %last = affine.parallel (%i, %j) = (0, 2) to (8, 10) step (3, 2) reduce ("addi", "assign") -> (i32, i32) {
    %value = affine.load %x[%i * 10 + %j] : memref<100xi32>
    affine.yield %value, %value : i32, i32
  }
  vector.print %sum : i32
  vector.print %last : i32

  // The sum of each row's last element, and a memref that is handed through both loops.
  %ends, %same = affine.parallel (%i) = (0) to (10) reduce ("addi", "assign") -> (i32, memref<100xi32>) {
    %end, %inner = affine.parallel (%j) = (0) to (10) reduce ("assign", "assign") -> (i32, memref<100xi32>) {
      %value = affine.load %x[%i * 10 + %j] : memref<100xi32>
      affine.yield %value, %x : i32, memref<100xi32>
    }
    affine.yield %end, %inner : i32, memref<100xi32>
  }
  vector.print %ends : i32
  %second = memref.load %same[%c1] : memref<100xi32>
  vector.print %second : i32
  return
}
