// What a software driver keeps in private memory: a row that is read three times, and a histogram of two dimensions.
func.func @main() {
  %a = memref.alloc() : memref<130x72xi32>
  %b = memref.alloc() : memref<130x72xi32>
  %bins = memref.alloc() : memref<3x5xi32>
  %c3 = arith.constant 3 : i32
  %c5 = arith.constant 5 : i32
  %c31 = arith.constant 31 : i32
  affine.for %i = 0 to 130 {
    affine.for %j = 0 to 72 {
      %number = affine.apply affine_map<(i, j) -> ((i * 131 + j * 977) mod 1009)>(%i, %j)
      %value = arith.index_cast %number : index to i32
      affine.store %value, %a[%i, %j] : memref<130x72xi32>
    }
  }
  affine.for %bin = 0 to 15 {
    affine.store %c31, %bins[%bin floordiv 5, %bin mod 5] : memref<3x5xi32>
  }

  affine.parallel (%i) = (0) to (130) {
    %any = affine.parallel (%j) = (0) to (72) reduce ("ori") -> i32 {
      %aij = affine.load %a[%i, %j] : memref<130x72xi32>
      affine.yield %aij : i32
    }
    %sum = affine.parallel (%j) = (0) to (72) reduce ("addi") -> i32 {
      %aij = affine.load %a[%i, %j] : memref<130x72xi32>
      %gap = arith.subi %any, %aij : i32
      %bits = math.ctpop %gap : i32
      affine.yield %bits : i32
    }
    affine.parallel (%j) = (0) to (72) {
      %aij = affine.load %a[%i, %j] : memref<130x72xi32>
      %gap = arith.subi %any, %aij : i32
      %bits = math.ctpop %gap : i32
      %share = arith.addi %bits, %sum : i32
      affine.store %share, %b[%i, %j] : memref<130x72xi32>
    }
  }
  affine.parallel (%i, %j) = (0, 1) to (130, 72) {
    %aij = affine.load %a[%i, %j] : memref<130x72xi32>
    %bij = affine.load %b[%i, %j] : memref<130x72xi32>
    %row = arith.remui %aij, %c3 : i32
    %column = arith.remui %bij, %c5 : i32
    %r = arith.index_cast %row : i32 to index
    %c = arith.index_cast %column : i32 to index
    %before = memref.atomic_rmw addi %bij, %bins[%r, %c] : (i32, memref<3x5xi32>) -> i32
  }

  affine.for %bin = 0 to 15 {
    %count = affine.load %bins[%bin floordiv 5, %bin mod 5] : memref<3x5xi32>
    vector.print %count : i32
  }
  return
}
