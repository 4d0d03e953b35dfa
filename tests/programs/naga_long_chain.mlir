// 2,048 ops in a row, each used once. naga would write them as one expression.
func.func private @f0(%x: i32, %k: i32) -> i32 {
  %product = arith.muli %x, %k : i32
  %y = arith.xori %product, %k : i32
  return %y : i32
}

func.func private @f1(%x: i32, %k: i32) -> i32 {
  %a = func.call @f0(%x, %k) : (i32, i32) -> i32
  %b = func.call @f0(%a, %k) : (i32, i32) -> i32
  %c = func.call @f0(%b, %k) : (i32, i32) -> i32
  %d = func.call @f0(%c, %k) : (i32, i32) -> i32
  return %d : i32
}

func.func private @f2(%x: i32, %k: i32) -> i32 {
  %a = func.call @f1(%x, %k) : (i32, i32) -> i32
  %b = func.call @f1(%a, %k) : (i32, i32) -> i32
  %c = func.call @f1(%b, %k) : (i32, i32) -> i32
  %d = func.call @f1(%c, %k) : (i32, i32) -> i32
  return %d : i32
}

func.func private @f3(%x: i32, %k: i32) -> i32 {
  %a = func.call @f2(%x, %k) : (i32, i32) -> i32
  %b = func.call @f2(%a, %k) : (i32, i32) -> i32
  %c = func.call @f2(%b, %k) : (i32, i32) -> i32
  %d = func.call @f2(%c, %k) : (i32, i32) -> i32
  return %d : i32
}

func.func private @f4(%x: i32, %k: i32) -> i32 {
  %a = func.call @f3(%x, %k) : (i32, i32) -> i32
  %b = func.call @f3(%a, %k) : (i32, i32) -> i32
  %c = func.call @f3(%b, %k) : (i32, i32) -> i32
  %d = func.call @f3(%c, %k) : (i32, i32) -> i32
  return %d : i32
}

func.func private @f5(%x: i32, %k: i32) -> i32 {
  %a = func.call @f4(%x, %k) : (i32, i32) -> i32
  %b = func.call @f4(%a, %k) : (i32, i32) -> i32
  %c = func.call @f4(%b, %k) : (i32, i32) -> i32
  %d = func.call @f4(%c, %k) : (i32, i32) -> i32
  return %d : i32
}

memref.global @data : memref<2xi32> = dense<[12347, 77]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %seed = arith.constant 5 : i32
  %data = memref.get_global @data : memref<2xi32>
  scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
    %k = memref.load %data[%i] : memref<2xi32>
    %y = func.call @f5(%seed, %k) : (i32, i32) -> i32
    memref.store %y, %data[%i] : memref<2xi32>
  }
  %all = vector.load %data[%c0] : memref<2xi32>, vector<2xi32>
  vector.print %all : vector<2xi32>
  return
}
