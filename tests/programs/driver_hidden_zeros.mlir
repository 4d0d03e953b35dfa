// A constant zero must stay hidden from a driver in every place and at every type, also once calls are inlined.
// -2 * 0 + 0 is +0, but -0 if the addend is dropped. 0 * inf and 0 / 0 are NaN.
memref.global @halves : memref<2xf16> = dense<[-2.0, 0x7C00]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %halves = memref.get_global @halves : memref<2xf16>
  %sums = memref.alloc() : memref<4xf32>
  %nans = memref.alloc() : memref<3xi32>
  scf.parallel (%i) = (%c0) to (%c1) step (%c1) {
    %h = memref.load %halves[%c0] : memref<2xf16>
    %s = arith.extf %h : f16 to f32
    %b = arith.truncf %s : f32 to bf16
    %d = arith.extf %h : f16 to f64
    %h0 = arith.constant 0.0 : f16
    %b0 = arith.constant 0.0 : bf16
    %s0 = arith.constant 0.0 : f32
    %d0 = arith.constant 0.0 : f64
    %h1 = math.fma %h, %h0, %h0 fastmath<contract> : f16
    %b1 = math.fma %b, %b0, %b0 fastmath<contract> : bf16
    %s1 = math.fma %s, %s0, %s0 fastmath<contract> : f32
    %d1 = math.fma %d, %d0, %d0 fastmath<contract> : f64
    %h2 = arith.extf %h1 : f16 to f32
    %b2 = arith.extf %b1 : bf16 to f32
    %d2 = arith.truncf %d1 : f64 to f32
    %all = vector.from_elements %h2, %b2, %s1, %d2 : vector<4xf32>
    vector.store %all, %sums[%c0] : memref<4xf32>, vector<4xf32>

    %infinity = memref.load %halves[%c1] : memref<2xf16>
    %product = arith.mulf %h0, %infinity : f16
    %fused = math.fma %h0, %infinity, %h fastmath<contract> : f16
    %quotient = arith.divf %h0, %h1 : f16
    %three = vector.from_elements %product, %fused, %quotient : vector<3xf16>
    %is_nan = math.isnan %three : vector<3xf16>
    %flags = arith.extui %is_nan : vector<3xi1> to vector<3xi32>
    vector.store %flags, %nans[%c0] : memref<3xi32>, vector<3xi32>
  }
  %all = vector.load %sums[%c0] : memref<4xf32>, vector<4xf32>
  vector.print %all : vector<4xf32>
  %flags = vector.load %nans[%c0] : memref<3xi32>, vector<3xi32>
  vector.print %flags : vector<3xi32>
  return
}
