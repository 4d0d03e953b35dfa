// What crosses to the device: captured vectors, globals, rank 0, views of bytes, a negative stride, and narrow reductions.
func.func private @sq(%x: f32) -> f32 {
  %y = arith.mulf %x, %x : f32
  return %y : f32
}
memref.global "private" @g : memref<8xf32> = dense<[1.0,2.0,3.0,4.0,5.0,6.0,7.0,8.0]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %c60 = arith.constant 60 : index
  %c68 = arith.constant 68 : index
  %c128 = arith.constant 128 : index
  %c1000 = arith.constant 1000 : index
  %c1_f16 = arith.constant 1.0 : f16
  %c1_i8 = arith.constant 1 : i8
  %c2_f32 = arith.constant 2.0 : f32
  %c2_f64 = arith.constant 2.0 : f64
  %c40_f32 = arith.constant 40.0 : f32
  %g = memref.get_global @g : memref<8xf32>
  %u = memref.cast %g : memref<8xf32> to memref<*xf32>
  gpu.host_register %u : memref<*xf32>
  %v = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : vector<4xf32>
  %w = vector.load %g[%c2] : memref<8xf32>, vector<4xf32>
  %vm = memref.alloc() : memref<5xvector<4xf32>>
  %r0 = memref.alloc() : memref<f32>
  memref.store %c2_f32, %r0[] : memref<f32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c5, %sy = %c1, %sz = %c1) {
    %gg = memref.get_global @g : memref<8xf32>
    %x = memref.load %gg[%tx] : memref<8xf32>
    %k = memref.load %r0[] : memref<f32>
    %y = func.call @sq(%x) : (f32) -> f32
    %z = arith.mulf %y, %k : f32
    memref.store %z, %gg[%tx] : memref<8xf32>
    %b = vector.broadcast %y : f32 to vector<4xf32>
    %m = vector.fma %b, %w, %v : vector<4xf32>
    memref.store %m, %vm[%tx] : memref<5xvector<4xf32>>
    gpu.terminator
  }
  %e = memref.load %vm[%c3] : memref<5xvector<4xf32>>
  vector.print %e : vector<4xf32>
  %n = memref.dim %u, %c0 : memref<*xf32>
  %mx, %mn = affine.parallel (%i, %j) = (0, max(1, 2)) to (min(7, symbol(%n)), 4) reduce ("maximumf", "minimumf") -> (f32, f32) {
    %x = affine.load %g[%i] : memref<8xf32>
    affine.yield %x, %x : f32, f32
  }
  vector.print %mx : f32
  vector.print %mn : f32
  %false = arith.constant false
  %any = scf.parallel (%i) = (%c0) to (%c8) step (%c1) init (%false) -> i1 {
    %x = memref.load %g[%i] : memref<8xf32>
    %c = arith.cmpf ogt, %x, %c40_f32 : f32
    scf.reduce(%c : i1) {
    ^bb0(%lhs: i1, %rhs: i1):
      %combined = arith.ori %lhs, %rhs : i1
      scf.reduce.return %combined : i1
    }
  }
  vector.print %any : i1
  %b8 = scf.parallel (%i) = (%c0) to (%c1000) step (%c1) init (%c1_i8) -> i8 {
    %x = arith.index_cast %i : index to i8
    scf.reduce(%x : i8) {
    ^bb0(%lhs: i8, %rhs: i8):
      %combined = arith.addi %lhs, %rhs : i8
      scf.reduce.return %combined : i8
    }
  }
  vector.print %b8 : i8
  %h, %d = scf.parallel (%i) = (%c0) to (%c60) step (%c1) init (%c1_f16, %c2_f64) -> (f16, f64) {
    %x = arith.index_cast %i : index to i64
    %y = arith.sitofp %x : i64 to f16
    %z = arith.sitofp %x : i64 to f64
    scf.reduce(%y, %z : f16, f64) {
    ^bb0(%a: f16, %b: f16):
      %c = arith.addf %a, %b : f16
      scf.reduce.return %c : f16
    }, {
    ^bb0(%a: f64, %b: f64):
      %c = arith.cmpf ogt, %a, %b : f64
      %s = arith.select %c, %a, %b : f64
      scf.reduce.return %s : f64
    }
  }
  %h32 = arith.extf %h : f16 to f32
  vector.print %h32 : f32
  vector.print %d : f64
  %bytes = memref.alloc() : memref<256xi8>
  %v1 = memref.view %bytes[%c16][] : memref<256xi8> to memref<8xi32>
  %v2 = memref.view %bytes[%c68][] : memref<256xi8> to memref<8xi32>
  %v3 = memref.view %bytes[%c128][] : memref<256xi8> to memref<8xf64>
  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %v1[%i] : memref<8xi32>
    %y = arith.muli %x, %x : i32
    memref.store %y, %v2[%i] : memref<8xi32>
    %z = arith.sitofp %y : i32 to f64
    memref.store %z, %v3[%i] : memref<8xf64>
  }
  %all = vector.load %v2[%c0] : memref<8xi32>, vector<8xi32>
  vector.print %all : vector<8xi32>
  %al = vector.load %v3[%c0] : memref<8xf64>, vector<8xf64>
  vector.print %al : vector<8xf64>
  %rev = memref.reinterpret_cast %g to offset: [7], sizes: [8], strides: [-1] : memref<8xf32> to memref<8xf32, strided<[-1], offset: 7>>
  %o = memref.alloc() : memref<8xf32>
  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    %x = memref.load %rev[%i] : memref<8xf32, strided<[-1], offset: 7>>
    memref.store %x, %o[%i] : memref<8xf32>
  }
  %oo = vector.load %o[%c0] : memref<8xf32>, vector<8xf32>
  vector.print %oo : vector<8xf32>
  return
}
