// y = a x, for a sparse matrix in compressed rows.
func.func @csr(%starts: memref<?xi32>, %columns: memref<?xi32>, %values: memref<?xf32>,
    %x: memref<?xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %y, %c0 : memref<?xf32>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %next = arith.addi %i, %c1 : index
    %start = memref.load %starts[%i] : memref<?xi32>
    %end = memref.load %starts[%next] : memref<?xi32>
    %first = arith.index_cast %start : i32 to index
    %past = arith.index_cast %end : i32 to index
    %sum = scf.for %k = %first to %past step %c1 iter_args(%before = %zero) -> f32 {
      %column = memref.load %columns[%k] : memref<?xi32>
      %j = arith.index_cast %column : i32 to index
      %aij = memref.load %values[%k] : memref<?xf32>
      %xj = memref.load %x[%j] : memref<?xf32>
      %product = arith.mulf %aij, %xj fastmath<contract> : f32
      %after = arith.addf %before, %product fastmath<contract> : f32
      scf.yield %after : f32
    }
    memref.store %sum, %y[%i] : memref<?xf32>
  }
  return
}

func.func @main() {
  %c11 = arith.constant 11 : index
  %c17 = arith.constant 17 : index
  %n = arith.constant 1024 : index
  %starts, %columns, %values = func.call @tridiagonal(%n) : (index) -> (memref<?xi32>, memref<?xi32>, memref<?xf32>)
  %x = func.call @numbers(%n, %c11) : (index, index) -> memref<?xf32>
  %y = func.call @numbers(%n, %c17) : (index, index) -> memref<?xf32>
  func.call @csr(%starts, %columns, %values, %x, %y)
      : (memref<?xi32>, memref<?xi32>, memref<?xf32>, memref<?xf32>, memref<?xf32>) -> ()
  func.call @print_checksum(%y) : (memref<?xf32>) -> ()
  return
}

// The matrix with 2.5 on its diagonal and -1 beside it.
func.func private @tridiagonal(%n: index) -> (memref<?xi32>, memref<?xi32>, memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %on = arith.constant 2.5 : f32
  %beside = arith.constant -1.0 : f32
  %room = arith.muli %n, %c3 : index
  %bounds = arith.addi %n, %c1 : index
  %starts = memref.alloc(%bounds) : memref<?xi32>
  %columns = memref.alloc(%room) : memref<?xi32>
  %values = memref.alloc(%room) : memref<?xf32>
  %count = scf.for %i = %c0 to %bounds step %c1 iter_args(%start = %c0) -> index {
    %start_i32 = arith.index_cast %start : index to i32
    memref.store %start_i32, %starts[%i] : memref<?xi32>
    %left = arith.subi %i, %c1 : index
    %right = arith.addi %i, %c2 : index
    %first = arith.maxsi %left, %c0 : index
    %past = arith.minsi %right, %n : index
    %end = scf.for %j = %first to %past step %c1 iter_args(%k = %start) -> index {
      %column = arith.index_cast %j : index to i32
      %is_on = arith.cmpi eq, %i, %j : index
      %value = arith.select %is_on, %on, %beside : f32
      memref.store %column, %columns[%k] : memref<?xi32>
      memref.store %value, %values[%k] : memref<?xf32>
      %next = arith.addi %k, %c1 : index
      scf.yield %next : index
    }
    scf.yield %end : index
  }
  return %starts, %columns, %values : memref<?xi32>, memref<?xi32>, memref<?xf32>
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
