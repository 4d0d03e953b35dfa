// Each inner point of b becomes the seven-point Laplacian of a.
func.func @stencil_3d(%a: memref<?x?x?xf32>, %b: memref<?x?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %six = arith.constant 6.0 : f32
  %planes = memref.dim %a, %c0 : memref<?x?x?xf32>
  %rows = memref.dim %a, %c1 : memref<?x?x?xf32>
  %columns = memref.dim %a, %c2 : memref<?x?x?xf32>
  %last_plane = arith.subi %planes, %c1 : index
  %last_row = arith.subi %rows, %c1 : index
  %last_column = arith.subi %columns, %c1 : index
  scf.parallel (%h, %i, %j) = (%c1, %c1, %c1) to (%last_plane, %last_row, %last_column) step (%c1, %c1, %c1) {
    %before = arith.subi %h, %c1 : index
    %after = arith.addi %h, %c1 : index
    %up = arith.subi %i, %c1 : index
    %down = arith.addi %i, %c1 : index
    %left = arith.subi %j, %c1 : index
    %right = arith.addi %j, %c1 : index
    %front = memref.load %a[%before, %i, %j] : memref<?x?x?xf32>
    %back = memref.load %a[%after, %i, %j] : memref<?x?x?xf32>
    %north = memref.load %a[%h, %up, %j] : memref<?x?x?xf32>
    %south = memref.load %a[%h, %down, %j] : memref<?x?x?xf32>
    %west = memref.load %a[%h, %i, %left] : memref<?x?x?xf32>
    %east = memref.load %a[%h, %i, %right] : memref<?x?x?xf32>
    %centre = memref.load %a[%h, %i, %j] : memref<?x?x?xf32>
    %across = arith.addf %front, %back : f32
    %vertical = arith.addf %north, %south : f32
    %horizontal = arith.addf %west, %east : f32
    %four = arith.addf %across, %vertical : f32
    %sum = arith.addf %four, %horizontal fastmath<contract> : f32
    %scaled = arith.mulf %centre, %six fastmath<contract> : f32
    %laplacian = arith.subf %sum, %scaled fastmath<contract> : f32
    memref.store %laplacian, %b[%h, %i, %j] : memref<?x?x?xf32>
  }
  return
}

func.func @main() {
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %c17 = arith.constant 17 : index
  %c19 = arith.constant 19 : index
  %c64 = arith.constant 64 : index
  %c1024 = arith.constant 1024 : index
  %c8192 = arith.constant 8192 : index
  %a_flat = func.call @numbers(%c8192, %c19) : (index, index) -> memref<?xf32>
  %a = memref.reinterpret_cast %a_flat to offset: [0], sizes: [%c8, %c16, %c64], strides: [%c1024, %c64, 1]
      : memref<?xf32> to memref<?x?x?xf32>
  %b_flat = func.call @numbers(%c8192, %c17) : (index, index) -> memref<?xf32>
  %b = memref.reinterpret_cast %b_flat to offset: [0], sizes: [%c8, %c16, %c64], strides: [%c1024, %c64, 1]
      : memref<?xf32> to memref<?x?x?xf32>
  func.call @stencil_3d(%a, %b) : (memref<?x?x?xf32>, memref<?x?x?xf32>) -> ()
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
