// Each row of b becomes the softmax of that row of a.
func.func @softmax(%a: memref<?x?xf32>, %b: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %rows = memref.dim %a, %c0 : memref<?x?xf32>
  %columns = memref.dim %a, %c1 : memref<?x?xf32>
  scf.parallel (%i) = (%c0) to (%rows) step (%c1) {
    %max = scf.parallel (%j) = (%c0) to (%columns) step (%c1) init (%lowest) -> f32 {
      %aij = memref.load %a[%i, %j] : memref<?x?xf32>
      scf.reduce(%aij : f32) {
      ^bb0(%lhs: f32, %rhs: f32):
        %both = arith.maxnumf %lhs, %rhs : f32
        scf.reduce.return %both : f32
      }
    }
    %sum = scf.parallel (%j) = (%c0) to (%columns) step (%c1) init (%zero) -> f32 {
      %aij = memref.load %a[%i, %j] : memref<?x?xf32>
      %shifted = arith.subf %aij, %max : f32
      %power = math.exp %shifted : f32
      scf.reduce(%power : f32) {
      ^bb0(%lhs: f32, %rhs: f32):
        %both = arith.addf %lhs, %rhs : f32
        scf.reduce.return %both : f32
      }
    }
    scf.parallel (%j) = (%c0) to (%columns) step (%c1) {
      %aij = memref.load %a[%i, %j] : memref<?x?xf32>
      %shifted = arith.subf %aij, %max : f32
      %power = math.exp %shifted : f32
      %share = arith.divf %power, %sum : f32
      memref.store %share, %b[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

func.func @main() {
  %c11 = arith.constant 11 : index
  %c17 = arith.constant 17 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %c8192 = arith.constant 8192 : index
  %a_flat = func.call @numbers(%c8192, %c11) : (index, index) -> memref<?xf32>
  %a = memref.reinterpret_cast %a_flat to offset: [0], sizes: [%c64, %c128], strides: [%c128, 1]
      : memref<?xf32> to memref<?x?xf32>
  %b_flat = func.call @numbers(%c8192, %c17) : (index, index) -> memref<?xf32>
  %b = memref.reinterpret_cast %b_flat to offset: [0], sizes: [%c64, %c128], strides: [%c128, 1]
      : memref<?xf32> to memref<?x?xf32>
  func.call @softmax(%a, %b) : (memref<?x?xf32>, memref<?x?xf32>) -> ()
  func.call @print_checksum(%b_flat) : (memref<?xf32>) -> ()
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
