// The host and kernels take turns on the same memory, through views, copies and fills of odd lengths and offsets.
func.func private @fillResource1DInt8(memref<?xi8>, i8)

func.func @increment(%m: memref<?xi8, strided<[?], offset: ?>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %m, %c0 : memref<?xi8, strided<[?], offset: ?>>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %x = memref.load %m[%i] : memref<?xi8, strided<[?], offset: ?>>
    %step = arith.index_cast %i : index to i8
    %y = arith.addi %x, %step : i8
    memref.store %y, %m[%i] : memref<?xi8, strided<[?], offset: ?>>
  }
  return
}

func.func @print_hash(%m: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %m, %c0 : memref<?xi8>
  %zero = arith.constant 0 : i32
  %factor = arith.constant 31 : i32
  %hash = scf.for %i = %c0 to %n step %c1 iter_args(%h = %zero) -> i32 {
    %x = memref.load %m[%i] : memref<?xi8>
    %wide = arith.extui %x : i8 to i32
    %scaled = arith.muli %h, %factor : i32
    %next = arith.addi %scaled, %wide : i32
    scf.yield %next : i32
  }
  vector.print %hash : i32
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %n = arith.constant 10001 : index
  %five = arith.constant 5 : i8
  %nine = arith.constant 9 : i8
  %host = memref.alloc(%n) : memref<?xi8>
  %device = gpu.alloc (%n) : memref<?xi8>
  call @fillResource1DInt8(%host, %five) : (memref<?xi8>, i8) -> ()
  gpu.memset %device, %nine : memref<?xi8>, i8

  scf.for %k = %c1 to %c8 step %c3 {
    %length = arith.constant 1203 : index
    %spaced = memref.subview %host[%k] [%length] [%k] : memref<?xi8> to memref<?xi8, strided<[?], offset: ?>>
    %dense = memref.subview %device[%k] [%length] [%c1] : memref<?xi8> to memref<?xi8, strided<[?], offset: ?>>
    %later = memref.subview %device[%length] [%length] [%c1] : memref<?xi8> to memref<?xi8, strided<[?], offset: ?>>
    func.call @increment(%spaced) : (memref<?xi8, strided<[?], offset: ?>>) -> ()
    %seen = memref.load %host[%c8] : memref<?xi8>
    memref.store %seen, %host[%k] : memref<?xi8>
    gpu.memcpy %dense, %spaced : memref<?xi8, strided<[?], offset: ?>>, memref<?xi8, strided<[?], offset: ?>>
    func.call @increment(%dense) : (memref<?xi8, strided<[?], offset: ?>>) -> ()
    gpu.memset %later, %seen : memref<?xi8, strided<[?], offset: ?>>, i8
  }
  call @print_hash(%host) : (memref<?xi8>) -> ()

  // A view that starts some way into its allocation, though its type says offset 0.
  %words = memref.view %host[%c8][%c3] : memref<?xi8> to memref<?xi32>
  scf.parallel (%i) = (%c0) to (%c3) step (%c1) {
    %x = memref.load %words[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    memref.store %y, %words[%i] : memref<?xi32>
  }
  call @print_hash(%host) : (memref<?xi8>) -> ()

  gpu.memcpy %host, %device : memref<?xi8>, memref<?xi8>
  call @print_hash(%host) : (memref<?xi8>) -> ()
  gpu.dealloc %device : memref<?xi8>
  memref.dealloc %host : memref<?xi8>
  return
}
