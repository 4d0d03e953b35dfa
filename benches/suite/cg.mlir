// Steps of conjugate gradients toward a x = b, from x = 0, for a sparse matrix in compressed rows.
// Gives the squared norm of the residual.
func.func @cg(%steps: index, %starts: memref<?xi32>, %columns: memref<?xi32>, %values: memref<?xf32>,
    %b: memref<?xf32>, %x: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?xf32>
  %r = memref.alloc(%n) : memref<?xf32>
  %p = memref.alloc(%n) : memref<?xf32>
  %q = memref.alloc(%n) : memref<?xf32>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %bi = memref.load %b[%i] : memref<?xf32>
    memref.store %zero, %x[%i] : memref<?xf32>
    memref.store %bi, %r[%i] : memref<?xf32>
    memref.store %bi, %p[%i] : memref<?xf32>
  }
  %rr_first = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
    %ri = memref.load %r[%i] : memref<?xf32>
    %product = arith.mulf %ri, %ri fastmath<contract> : f32
    scf.reduce(%product : f32) {
    ^bb0(%lhs: f32, %rhs: f32):
      %both = arith.addf %lhs, %rhs fastmath<contract> : f32
      scf.reduce.return %both : f32
    }
  }
  %rr_last = scf.for %step = %c0 to %steps step %c1 iter_args(%rr = %rr_first) -> f32 {
    // q = a p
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
        %pj = memref.load %p[%j] : memref<?xf32>
        %product = arith.mulf %aij, %pj fastmath<contract> : f32
        %after = arith.addf %before, %product fastmath<contract> : f32
        scf.yield %after : f32
      }
      memref.store %sum, %q[%i] : memref<?xf32>
    }
    %pq = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
      %pi = memref.load %p[%i] : memref<?xf32>
      %qi = memref.load %q[%i] : memref<?xf32>
      %product = arith.mulf %pi, %qi fastmath<contract> : f32
      scf.reduce(%product : f32) {
      ^bb0(%lhs: f32, %rhs: f32):
        %both = arith.addf %lhs, %rhs fastmath<contract> : f32
        scf.reduce.return %both : f32
      }
    }
    %alpha = arith.divf %rr, %pq : f32
    // x += alpha p
    scf.parallel (%i) = (%c0) to (%n) step (%c1) {
      %xi = memref.load %x[%i] : memref<?xf32>
      %pi = memref.load %p[%i] : memref<?xf32>
      %change = arith.mulf %alpha, %pi fastmath<contract> : f32
      %new = arith.addf %xi, %change fastmath<contract> : f32
      memref.store %new, %x[%i] : memref<?xf32>
    }
    // r -= alpha q
    scf.parallel (%i) = (%c0) to (%n) step (%c1) {
      %ri = memref.load %r[%i] : memref<?xf32>
      %qi = memref.load %q[%i] : memref<?xf32>
      %change = arith.mulf %alpha, %qi fastmath<contract> : f32
      %new = arith.subf %ri, %change fastmath<contract> : f32
      memref.store %new, %r[%i] : memref<?xf32>
    }
    %rr_next = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
      %ri = memref.load %r[%i] : memref<?xf32>
      %product = arith.mulf %ri, %ri fastmath<contract> : f32
      scf.reduce(%product : f32) {
      ^bb0(%lhs: f32, %rhs: f32):
        %both = arith.addf %lhs, %rhs fastmath<contract> : f32
        scf.reduce.return %both : f32
      }
    }
    %beta = arith.divf %rr_next, %rr : f32
    // p = r + beta p
    scf.parallel (%i) = (%c0) to (%n) step (%c1) {
      %ri = memref.load %r[%i] : memref<?xf32>
      %pi = memref.load %p[%i] : memref<?xf32>
      %change = arith.mulf %beta, %pi fastmath<contract> : f32
      %new = arith.addf %ri, %change fastmath<contract> : f32
      memref.store %new, %p[%i] : memref<?xf32>
    }
    scf.yield %rr_next : f32
  }
  memref.dealloc %r : memref<?xf32>
  memref.dealloc %p : memref<?xf32>
  memref.dealloc %q : memref<?xf32>
  return %rr_last : f32
}

func.func @main() {
  %steps = arith.constant 3 : index
  %c11 = arith.constant 11 : index
  %c17 = arith.constant 17 : index
  %n = arith.constant 1024 : index
  %starts, %columns, %values = func.call @tridiagonal(%n) : (index) -> (memref<?xi32>, memref<?xi32>, memref<?xf32>)
  %b = func.call @numbers(%n, %c11) : (index, index) -> memref<?xf32>
  %x = func.call @numbers(%n, %c17) : (index, index) -> memref<?xf32>
  %residual = func.call @cg(%steps, %starts, %columns, %values, %b, %x)
      : (index, memref<?xi32>, memref<?xi32>, memref<?xf32>, memref<?xf32>, memref<?xf32>) -> f32
  vector.print %residual : f32
  func.call @print_checksum(%x) : (memref<?xf32>) -> ()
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

// The results are inexact, so this is a float: the sum of (i x[i])^2.
func.func private @print_checksum(%x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %n = memref.dim %x, %c0 : memref<?xf32>
  %checksum = scf.for %i = %c0 to %n step %c1 iter_args(%before = %zero) -> f64 {
    %value = memref.load %x[%i] : memref<?xf32>
    %wide = arith.extf %value : f32 to f64
    %whole = arith.index_cast %i : index to i32
    %weight = arith.sitofp %whole : i32 to f64
    %term = arith.mulf %wide, %weight : f64
    %square = arith.mulf %term, %term : f64
    %after = arith.addf %before, %square : f64
    scf.yield %after : f64
  }
  vector.print %checksum : f64
  return
}
