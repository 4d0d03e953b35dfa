// Block-wide reductions of each kind and type, with NaNs and signed zeros, on a row of 20 threads and on a 2x3x2 block.

// Every thread computes every outcome; thread number %writer stores them.
func.func private @reduce_all(%t: index, %writer: index, %out: memref<20xi64>) {
  %golden = arith.constant 0x9e3779b97f4a7c15 : i64
  %one = arith.constant 1 : i64
  %c5 = arith.constant 5 : index
  %nan = arith.constant 0x7fc00000 : f32
  %zero = arith.constant 0.0 : f32
  %minus_zero = arith.constant -0.0 : f32
  %wide = arith.index_cast %t : index to i64
  %next = arith.addi %wide, %one : i64
  %i64 = arith.muli %next, %golden : i64
  %odd = arith.ori %i64, %one : i64
  %i32 = arith.trunci %i64 : i64 to i32
  %i16 = arith.trunci %odd : i64 to i16
  %i8 = arith.trunci %i64 : i64 to i8
  %fifth = arith.cmpi eq, %t, %c5 : index
  %f32 = arith.sitofp %i8 : i8 to f32
  %f64 = arith.sitofp %i32 : i32 to f64
  %f16 = arith.sitofp %i8 : i8 to f16
  %with_nan = arith.select %fifth, %nan, %f32 : f32
  %zeros = arith.select %fifth, %minus_zero, %zero : f32

  %0 = gpu.all_reduce add %i64 uniform {} : (i64) -> i64
  %1 = gpu.all_reduce mul %odd uniform {} : (i64) -> i64
  %2 = gpu.all_reduce minsi %i64 uniform {} : (i64) -> i64
  %3 = gpu.all_reduce maxui %i64 uniform {} : (i64) -> i64
  %4 = gpu.all_reduce xor %i64 uniform {} : (i64) -> i64
  %5 = gpu.all_reduce minui %i32 uniform {} : (i32) -> i32
  %6 = gpu.all_reduce mul %i16 uniform {} : (i16) -> i16
  %7 = gpu.all_reduce and %i16 uniform {} : (i16) -> i16
  %8 = gpu.all_reduce maxsi %i8 uniform {} : (i8) -> i8
  %9 = gpu.all_reduce add %i8 uniform {} : (i8) -> i8
  %10 = gpu.all_reduce or %fifth uniform {} : (i1) -> i1
  %11 = gpu.all_reduce add %f32 uniform {} : (f32) -> f32
  %12 = gpu.all_reduce maxnumf %with_nan uniform {} : (f32) -> f32
  %13 = gpu.all_reduce maximumf %with_nan uniform {} : (f32) -> f32
  %14 = gpu.all_reduce minimumf %zeros uniform {} : (f32) -> f32
  %15 = gpu.all_reduce minnumf %nan uniform {} : (f32) -> f32
  %16 = gpu.all_reduce add %f64 uniform {} : (f64) -> f64
  %17 = gpu.all_reduce minimumf %f64 uniform {} : (f64) -> f64
  %18 = gpu.all_reduce minnumf %f16 uniform {} : (f16) -> f16
  // a + b + 2ab, which is no kind that has a name.
  %19 = gpu.all_reduce %i32 uniform {
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    %product = arith.muli %a, %b : i32
    %twice = arith.addi %product, %product : i32
    %both = arith.addi %sum, %twice : i32
    gpu.yield %both : i32
  } : (i32) -> i32

  %r5 = arith.extui %5 : i32 to i64
  %r6 = arith.extsi %6 : i16 to i64
  %r7 = arith.extsi %7 : i16 to i64
  %r8 = arith.extsi %8 : i8 to i64
  %r9 = arith.extsi %9 : i8 to i64
  %r10 = arith.extui %10 : i1 to i64
  %r11 = arith.fptosi %11 : f32 to i64
  %r12 = arith.fptosi %12 : f32 to i64
  %is_nan13 = math.isnan %13 : f32
  %r13 = arith.extui %is_nan13 : i1 to i64
  %bits14 = arith.bitcast %14 : f32 to i32
  %r14 = arith.extui %bits14 : i32 to i64
  %is_nan15 = math.isnan %15 : f32
  %r15 = arith.extui %is_nan15 : i1 to i64
  %r16 = arith.fptosi %16 : f64 to i64
  %r17 = arith.fptosi %17 : f64 to i64
  %r18 = arith.fptosi %18 : f16 to i64
  %r19 = arith.extsi %19 : i32 to i64
  %all = vector.from_elements %0, %1, %2, %3, %4, %r5, %r6, %r7, %r8, %r9, %r10, %r11, %r12, %r13, %r14, %r15, %r16, %r17,
                              %r18, %r19 : vector<20xi64>
  %writes = arith.cmpi eq, %t, %writer : index
  scf.if %writes {
    %c0 = arith.constant 0 : index
    vector.store %all, %out[%c0] : memref<20xi64>, vector<20xi64>
  }
  return
}

func.func private @show(%out: memref<20xi64>) {
  %c0 = arith.constant 0 : index
  %all = vector.load %out[%c0] : memref<20xi64>, vector<20xi64>
  vector.print %all : vector<20xi64>
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c11 = arith.constant 11 : index
  %c20 = arith.constant 20 : index
  %out = memref.alloc() : memref<20xi64>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%x, %y, %z) in (%sx = %c20, %sy = %c1, %sz = %c1) {
    func.call @reduce_all(%x, %c11, %out) : (index, index, memref<20xi64>) -> ()
    gpu.terminator
  }
  func.call @show(%out) : (memref<20xi64>) -> ()
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%x, %y, %z) in (%sx = %c2, %sy = %c3, %sz = %c2) {
    %t = affine.linearize_index [%z, %y, %x] by (2, 3, 2) : index
    func.call @reduce_all(%t, %c11, %out) : (index, index, memref<20xi64>) -> ()
    gpu.terminator
  }
  func.call @show(%out) : (memref<20xi64>) -> ()
  return
}
