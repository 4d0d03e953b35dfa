// c += a transpose(b), so that both operands are read along their rows.
func.func @matmul_transposed(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %a, %c0 : memref<?x?xf32>
  %depth = memref.dim %a, %c1 : memref<?x?xf32>
  %columns = memref.dim %b, %c0 : memref<?x?xf32>
  scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) {
    scf.for %k = %c0 to %depth step %c1 {
      %aik = memref.load %a[%i, %k] : memref<?x?xf32>
      %bjk = memref.load %b[%j, %k] : memref<?x?xf32>
      %before = memref.load %c[%i, %j] : memref<?x?xf32>
      %product = arith.mulf %aik, %bjk fastmath<contract> : f32
      %after = arith.addf %before, %product fastmath<contract> : f32
      memref.store %after, %c[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

func.func @main() {
  %c11 = arith.constant 11 : index
  %c17 = arith.constant 17 : index
  %c19 = arith.constant 19 : index
  %c64 = arith.constant 64 : index
  %c4096 = arith.constant 4096 : index
  %a_flat = func.call @numbers(%c4096, %c11) : (index, index) -> memref<?xf32>
  %a = memref.reinterpret_cast %a_flat to offset: [0], sizes: [%c64, %c64], strides: [%c64, 1]
      : memref<?xf32> to memref<?x?xf32>
  %b_flat = func.call @numbers(%c4096, %c17) : (index, index) -> memref<?xf32>
  %b = memref.reinterpret_cast %b_flat to offset: [0], sizes: [%c64, %c64], strides: [%c64, 1]
      : memref<?xf32> to memref<?x?xf32>
  %c_flat = func.call @numbers(%c4096, %c19) : (index, index) -> memref<?xf32>
  %c = memref.reinterpret_cast %c_flat to offset: [0], sizes: [%c64, %c64], strides: [%c64, 1]
      : memref<?xf32> to memref<?x?xf32>
  func.call @matmul_transposed(%a, %b, %c) : (memref<?x?xf32>, memref<?x?xf32>, memref<?x?xf32>) -> ()
  func.call @print_checksum(%c_flat) : (memref<?xf32>) -> ()
  return
}

// The squares, modulo a number.
func.func private @numbers(%n: index, %modulus: index) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = memref.alloc(%n) : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %square = arith.muli %i, %i : index
    %rest = arith.remui %square, %modulus : index
    %whole = arith.index_cast %rest : index to i32
    %value = arith.sitofp %whole : i32 to f32
    memref.store %value, %x[%i] : memref<?xf32>
  }
  return %x : memref<?xf32>
}

func.func private @print_checksum(%x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %factor = arith.constant 31 : i64
  %n = memref.dim %x, %c0 : memref<?xf32>
  %checksum = scf.for %i = %c0 to %n step %c1 iter_args(%before = %factor) -> i64 {
    %value = memref.load %x[%i] : memref<?xf32>
    %bits = arith.bitcast %value : f32 to i32
    %wide = arith.extui %bits : i32 to i64
    %scaled = arith.muli %before, %factor : i64
    %after = arith.addi %scaled, %wide : i64
    scf.yield %after : i64
  }
  vector.print %checksum : i64
  return
}
