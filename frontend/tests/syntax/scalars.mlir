func.func @arith(%i: i32, %n: index, %f: f32, %d: f64, %c: i1, %v: vector<4xf32>, %m: vector<4xi1>, %s: f8E8M0FNU, %q: f4E2M1FN) {
  %0 = arith.constant true
  %1 = arith.constant -1 : i8
  %2 = arith.constant 255 : i8
  %3 = arith.constant -9223372036854775808 : index
  %4 = arith.constant 170141183460469231731687303715884105727 : i128
  %5 = arith.constant 0x7FC00000 : f32
  %6 = arith.constant 1.5 : f8E5M2
  %7 = arith.constant dense<[1.0, 2.0]> : vector<2xf16>
  %8 = arith.constant dense<true> : vector<2x2xi1>
  %9 = arith.addi %i, %i overflow<nsw, nuw> : i32
  %10 = arith.muli %i, %i overflow<nsw, nuw> : i32
  %11 = arith.subi %i, %i overflow<nsw, nuw> : i32
  %12 = arith.shli %i, %i overflow<nsw, nuw> : i32
  %13 = arith.divsi %i, %i exact : i32
  %14 = arith.divui %i, %i exact : i32
  %15 = arith.shrsi %i, %i exact : i32
  %16 = arith.shrui %i, %i exact : i32
  %17 = arith.ceildivsi %n, %n : index
  %18 = arith.ceildivui %n, %n : index
  %19 = arith.floordivsi %n, %n : index
  %20 = arith.remsi %n, %n : index
  %21 = arith.remui %n, %n : index
  %22 = arith.andi %n, %n : index
  %23 = arith.ori %n, %n : index
  %24 = arith.xori %n, %n : index
  %25 = arith.maxsi %n, %n : index
  %26 = arith.maxui %n, %n : index
  %27 = arith.minsi %n, %n : index
  %28 = arith.minui %n, %n : index
  %29:2 = arith.addui_extended %i, %i : i32, i1
  %30:2 = arith.mulsi_extended %i, %i : i32
  %31:2 = arith.mului_extended %i, %i : i32
  %32 = arith.negf %v fastmath<fast> : vector<4xf32>
  %33 = arith.addf %f, %f fastmath<nnan,contract> : f32
  %34 = arith.mulf %f, %f fastmath<nnan,contract> : f32
  %35 = arith.maximumf %f, %f fastmath<nnan,contract> : f32
  %36 = arith.minimumf %f, %f fastmath<nnan,contract> : f32
  %37 = arith.maxnumf %f, %f fastmath<nnan,contract> : f32
  %38 = arith.minnumf %f, %f fastmath<nnan,contract> : f32
  %39 = arith.subf %f, %f fastmath<nnan,contract> : f32
  %40 = arith.divf %f, %f fastmath<nnan,contract> : f32
  %41 = arith.remf %f, %f fastmath<nnan,contract> : f32
  %42 = arith.cmpi ule, %i, %i : i32
  %43 = arith.cmpi "slt", %n, %n : index
  %44 = arith.cmpf true, %v, %v fastmath<ninf> : vector<4xf32>
  %45 = arith.select %c, %v, %v : vector<4xf32>
  %46 = arith.select %m, %v, %v : vector<4xi1>, vector<4xf32>
  %47 = arith.extsi %i : i32 to i64
  %48 = arith.extui %i : i32 to i64
  %49 = arith.trunci %i overflow<nsw> : i32 to i1
  %50 = arith.extf %f fastmath<none> : f32 to f64
  %51 = arith.truncf %d toward_zero : f64 to bf16
  %52 = arith.scaling_extf %q, %s : f4E2M1FN, f8E8M0FNU to f32
  %53 = arith.scaling_truncf %f, %s upward : f32, f8E8M0FNU to f4E2M1FN
  %54 = arith.sitofp %i : i32 to f32
  %55 = arith.uitofp %i : i32 to f32
  %56 = arith.bitcast %i : i32 to f32
  %57 = arith.fptosi %v : vector<4xf32> to vector<4xi8>
  %58 = arith.fptoui %v : vector<4xf32> to vector<4xi8>
  %59 = arith.index_cast %n : index to i16
  %60 = arith.index_castui %n : index to i16
  return
}

func.func @math(%i: i32, %f: f32, %v: vector<4xf64>) {
  %0 = math.absi %i : i32
  %1 = math.ctlz %i : i32
  %2 = math.cttz %i : i32
  %3 = math.ctpop %i : i32
  %4 = math.ipowi %i, %i : i32
  %5 = math.absf %f : f32
  %6 = math.ceil %f : f32
  %7 = math.floor %f : f32
  %8 = math.round %f : f32
  %9 = math.roundeven %f : f32
  %10 = math.trunc %f : f32
  %11 = math.sqrt %f : f32
  %12 = math.rsqrt %f : f32
  %13 = math.cbrt %f : f32
  %14 = math.exp %f : f32
  %15 = math.exp2 %f : f32
  %16 = math.expm1 %f : f32
  %17 = math.log %f : f32
  %18 = math.log2 %f : f32
  %19 = math.log10 %f : f32
  %20 = math.log1p %f : f32
  %21 = math.sin %f : f32
  %22 = math.cos %f : f32
  %23 = math.tan %f : f32
  %24 = math.asin %f : f32
  %25 = math.acos %f : f32
  %26 = math.atan %f : f32
  %27 = math.sinh %f : f32
  %28 = math.cosh %f : f32
  %29 = math.tanh %f : f32
  %30 = math.asinh %f : f32
  %31 = math.acosh %f : f32
  %32 = math.atanh %f : f32
  %33 = math.erf %f : f32
  %34 = math.erfc %f : f32
  %35:2 = math.sincos %f fastmath<afn> : f32
  %36 = math.isfinite %v : vector<4xf64>
  %37 = math.isinf %v : vector<4xf64>
  %38 = math.isnormal %v : vector<4xf64>
  %39 = math.isnan %f {fastmath = #arith.fastmath<ninf>} : f32
  %40 = math.atan2 %f, %f : f32
  %41 = math.copysign %f, %f : f32
  %42 = math.powf %f, %f : f32
  %43 = math.fpowi %f, %i : f32, i32
  %44 = math.fma %f, %f, %f : f32
  %45 = math.clampf %f to [%f, %f] : f32
  return
}

func.func @index(%n: index, %i: i32) {
  %0 = index.constant -3
  %1 = index.bool.constant false
  %2 = index.sizeof
  %3 = index.add %n, %n
  %4 = index.mul %n, %n
  %5 = index.and %n, %n
  %6 = index.or %n, %n
  %7 = index.xor %n, %n
  %8 = index.maxs %n, %n
  %9 = index.maxu %n, %n
  %10 = index.mins %n, %n
  %11 = index.minu %n, %n
  %12 = index.sub %n, %n
  %13 = index.shl %n, %n
  %14 = index.shrs %n, %n
  %15 = index.shru %n, %n
  %16 = index.divs %n, %n
  %17 = index.divu %n, %n
  %18 = index.ceildivs %n, %n
  %19 = index.ceildivu %n, %n
  %20 = index.floordivs %n, %n
  %21 = index.rems %n, %n
  %22 = index.remu %n, %n
  %23 = index.cmp sge(%n, %n)
  %24 = index.casts %n : index to i32
  %25 = index.castu %i : i32 to index
  return
}

func.func @complex(%z: complex<f32>, %f: f32, %i: i32) {
  %0 = complex.constant [1.5 : f32, -2.0 : f32] : complex<f32>
  %1 = complex.constant [0.1, 1.0] : complex<f64>
  %2 = complex.create %f, %f : complex<f32>
  %3 = complex.re %z : complex<f32>
  %4 = complex.im %z : complex<f32>
  %5 = complex.abs %z : complex<f32>
  %6 = complex.angle %z : complex<f32>
  %7 = complex.conj %z : complex<f32>
  %8 = complex.neg %z : complex<f32>
  %9 = complex.sign %z : complex<f32>
  %10 = complex.sqrt %z : complex<f32>
  %11 = complex.rsqrt %z : complex<f32>
  %12 = complex.exp %z : complex<f32>
  %13 = complex.expm1 %z : complex<f32>
  %14 = complex.log %z : complex<f32>
  %15 = complex.log1p %z : complex<f32>
  %16 = complex.sin %z : complex<f32>
  %17 = complex.cos %z : complex<f32>
  %18 = complex.tan %z : complex<f32>
  %19 = complex.tanh %z : complex<f32>
  %20 = complex.add %z, %z : complex<f32>
  %21 = complex.sub %z, %z : complex<f32>
  %22 = complex.mul %z, %z : complex<f32>
  %23 = complex.div %z, %z : complex<f32>
  %24 = complex.pow %z, %z : complex<f32>
  %25 = complex.atan2 %z, %z : complex<f32>
  %26 = complex.eq %z, %z : complex<f32>
  %27 = complex.neq %z, %z : complex<f32>
  %28 = complex.powi %z, %i : complex<f32>, i32
  %29 = complex.bitcast %z : complex<f32> to i64
  return
}

func.func @undefined() {
  %0 = ub.poison : i32
  %1 = ub.poison <#ub.poison> : vector<2xf32>
  ub.unreachable
}
