// The acceleration of each body under the softened gravity of all.
func.func @nbody(%x: memref<?xf32>, %y: memref<?xf32>, %z: memref<?xf32>, %mass: memref<?xf32>,
    %ax: memref<?xf32>, %ay: memref<?xf32>, %az: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %softening = arith.constant 0.01 : f32
  %n = memref.dim %x, %c0 : memref<?xf32>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %xi = memref.load %x[%i] : memref<?xf32>
    %yi = memref.load %y[%i] : memref<?xf32>
    %zi = memref.load %z[%i] : memref<?xf32>
    %a:3 = scf.for %j = %c0 to %n step %c1 iter_args(%sx = %zero, %sy = %zero, %sz = %zero) -> (f32, f32, f32) {
      %xj = memref.load %x[%j] : memref<?xf32>
      %yj = memref.load %y[%j] : memref<?xf32>
      %zj = memref.load %z[%j] : memref<?xf32>
      %mj = memref.load %mass[%j] : memref<?xf32>
      %dx = arith.subf %xj, %xi : f32
      %dy = arith.subf %yj, %yi : f32
      %dz = arith.subf %zj, %zi : f32
      %dx2 = arith.mulf %dx, %dx fastmath<contract> : f32
      %dy2 = arith.mulf %dy, %dy fastmath<contract> : f32
      %dz2 = arith.mulf %dz, %dz fastmath<contract> : f32
      %with_x = arith.addf %softening, %dx2 fastmath<contract> : f32
      %with_y = arith.addf %with_x, %dy2 fastmath<contract> : f32
      %r2 = arith.addf %with_y, %dz2 fastmath<contract> : f32
      %inverse = math.rsqrt %r2 : f32
      %inverse2 = arith.mulf %inverse, %inverse : f32
      %inverse3 = arith.mulf %inverse2, %inverse : f32
      %pull = arith.mulf %mj, %inverse3 : f32
      %fx = arith.mulf %dx, %pull fastmath<contract> : f32
      %fy = arith.mulf %dy, %pull fastmath<contract> : f32
      %fz = arith.mulf %dz, %pull fastmath<contract> : f32
      %tx = arith.addf %sx, %fx fastmath<contract> : f32
      %ty = arith.addf %sy, %fy fastmath<contract> : f32
      %tz = arith.addf %sz, %fz fastmath<contract> : f32
      scf.yield %tx, %ty, %tz : f32, f32, f32
    }
    memref.store %a#0, %ax[%i] : memref<?xf32>
    memref.store %a#1, %ay[%i] : memref<?xf32>
    memref.store %a#2, %az[%i] : memref<?xf32>
  }
  return
}

func.func @main() {
  %c11 = arith.constant 11 : index
  %c17 = arith.constant 17 : index
  %c19 = arith.constant 19 : index
  %c23 = arith.constant 23 : index
  %c128 = arith.constant 128 : index
  %x = func.call @numbers(%c128, %c11) : (index, index) -> memref<?xf32>
  %y = func.call @numbers(%c128, %c17) : (index, index) -> memref<?xf32>
  %z = func.call @numbers(%c128, %c19) : (index, index) -> memref<?xf32>
  %mass = func.call @numbers(%c128, %c23) : (index, index) -> memref<?xf32>
  %ax = func.call @numbers(%c128, %c11) : (index, index) -> memref<?xf32>
  %ay = func.call @numbers(%c128, %c11) : (index, index) -> memref<?xf32>
  %az = func.call @numbers(%c128, %c11) : (index, index) -> memref<?xf32>
  func.call @nbody(%x, %y, %z, %mass, %ax, %ay, %az)
      : (memref<?xf32>, memref<?xf32>, memref<?xf32>, memref<?xf32>,
         memref<?xf32>, memref<?xf32>, memref<?xf32>) -> ()
  func.call @print_checksum(%ax) : (memref<?xf32>) -> ()
  func.call @print_checksum(%ay) : (memref<?xf32>) -> ()
  func.call @print_checksum(%az) : (memref<?xf32>) -> ()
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
