// out[i, j] += image[i + p, j + q] filter[p, q], as `linalg.conv_2d` is lowered to loops.
func.func @convolution(%image: memref<?x?xf32>, %filter: memref<?x?xf32>, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %height = memref.dim %filter, %c0 : memref<?x?xf32>
  %width = memref.dim %filter, %c1 : memref<?x?xf32>
  %rows = memref.dim %out, %c0 : memref<?x?xf32>
  %columns = memref.dim %out, %c1 : memref<?x?xf32>
  scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) {
    scf.for %p = %c0 to %height step %c1 {
      scf.for %q = %c0 to %width step %c1 {
        %row = arith.addi %i, %p : index
        %column = arith.addi %j, %q : index
        %pixel = memref.load %image[%row, %column] : memref<?x?xf32>
        %weight = memref.load %filter[%p, %q] : memref<?x?xf32>
        %before = memref.load %out[%i, %j] : memref<?x?xf32>
        %product = arith.mulf %pixel, %weight fastmath<contract> : f32
        %after = arith.addf %before, %product fastmath<contract> : f32
        memref.store %after, %out[%i, %j] : memref<?x?xf32>
      }
    }
  }
  return
}

func.func @main() {
  %c5 = arith.constant 5 : index
  %c11 = arith.constant 11 : index
  %c17 = arith.constant 17 : index
  %c19 = arith.constant 19 : index
  %c25 = arith.constant 25 : index
  %c64 = arith.constant 64 : index
  %c68 = arith.constant 68 : index
  %c4096 = arith.constant 4096 : index
  %c4624 = arith.constant 4624 : index
  %image_flat = func.call @numbers(%c4624, %c11) : (index, index) -> memref<?xf32>
  %image = memref.reinterpret_cast %image_flat to offset: [0], sizes: [%c68, %c68], strides: [%c68, 1]
      : memref<?xf32> to memref<?x?xf32>
  %filter_flat = func.call @numbers(%c25, %c17) : (index, index) -> memref<?xf32>
  %filter = memref.reinterpret_cast %filter_flat to offset: [0], sizes: [%c5, %c5], strides: [%c5, 1]
      : memref<?xf32> to memref<?x?xf32>
  %out_flat = func.call @numbers(%c4096, %c19) : (index, index) -> memref<?xf32>
  %out = memref.reinterpret_cast %out_flat to offset: [0], sizes: [%c64, %c64], strides: [%c64, 1]
      : memref<?xf32> to memref<?x?xf32>
  func.call @convolution(%image, %filter, %out) : (memref<?x?xf32>, memref<?x?xf32>, memref<?x?xf32>) -> ()
  func.call @print_checksum(%out_flat) : (memref<?xf32>) -> ()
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
