// RUN: gangplank compile %s --emit mlir -o - | FileCheck %s --check-prefix=STRICT
// RUN: gangplank compile %s --emit mlir -o - --fast-math | FileCheck %s --check-prefix=FAST

// STRICT: spirv.FMul {{.*}}no_contraction
// STRICT: spirv.FAdd {{.*}}no_contraction
// FAST: spirv.FMul %{{[0-9]+}}, %{{[0-9]+}} : f32
// FAST: spirv.FAdd %{{[0-9]+}}, %{{[0-9]+}} : f32
func.func @update(%m: memref<64xf32>, %a: f32) {
  affine.parallel (%i) = (0) to (64) step (2) {
    %x = affine.load %m[%i] : memref<64xf32>
    %product = arith.mulf %a, %x : f32
    %sum = arith.addf %product, %x : f32
    affine.store %sum, %m[%i] : memref<64xf32>
  }
  return
}
