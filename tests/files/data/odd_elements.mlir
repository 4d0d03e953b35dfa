// Complex constants, integers of odd widths in memory, and globals of the device that nothing
// writes.
// RUN: for device in cpu vulkan gl; do gangplank run %s --device $device | FileCheck %s || exit; done
// RUN: sed 's|// WRITE||' %s > %t/writes.mlir
// RUN: exits 1 gangplank run %t/writes.mlir --device vulkan 2>&1 | FileCheck %s --check-prefix REFUSED
// CHECK: ( -16, -3, 5, 49 )
// CHECK-NEXT: ( 7, -4, 0, 6 )
// CHECK-NEXT: ( -8, -3, 1, 7 )
// CHECK-NEXT: ( -1, 13.25, 16, 2 )
// REFUSED: 'memref.store' op writes a global of the device

module attributes {gpu.container_module} {
  memref.global "private" @weights : memref<4xi4> = dense<[-8, -1, 1, 7]>
  memref.global "private" @wide : memref<4xi24> = dense<[-8, -3, 1, 7]>
  memref.global "private" constant @z : memref<4xcomplex<f32>> = dense<[(1.0, 2.0), (3.5, -1.0), (4.0, 0.0), (0.0, -2.0)]>
  gpu.module @device {
    memref.global "private" @primes : memref<4xi32> = dense<[2, 3, 5, 7]>
    memref.global "private" constant @turn : memref<4xcomplex<f32>> = dense<(0.0, 1.0)>
    gpu.func @kernel(%w: memref<4xi4>, %wide: memref<4xi24>, %z: memref<4xcomplex<f32>>, %y: memref<4xi32>, %f: memref<4xf32>) kernel {
      %i = gpu.thread_id x
      %primes = memref.get_global @primes : memref<4xi32>
      %prime = memref.load %primes[%i] : memref<4xi32>
      %q = memref.load %w[%i] : memref<4xi4>
      %weight = arith.extsi %q : i4 to i32
      %product = arith.muli %weight, %prime : i32
      memref.store %product, %y[%i] : memref<4xi32>
      // WRITE memref.store %product, %primes[%i] : memref<4xi32>
      %other = memref.load %wide[%i] : memref<4xi24>
      %narrow = arith.trunci %other : i24 to i4
      %one = arith.constant 1 : i4
      %less = arith.subi %narrow, %one : i4
      memref.store %less, %w[%i] : memref<4xi4>

      %turns = memref.get_global @turn : memref<4xcomplex<f32>>
      %turn = memref.load %turns[%i] : memref<4xcomplex<f32>>
      %a = memref.load %z[%i] : memref<4xcomplex<f32>>
      %b = complex.mul %a, %turn : complex<f32>
      %re = complex.re %b : complex<f32>
      %im = complex.im %b : complex<f32>
      %square = arith.mulf %im, %im : f32
      %sum = arith.addf %square, %re : f32
      memref.store %sum, %f[%i] : memref<4xf32>
      gpu.return
    }
  }
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %w = memref.get_global @weights : memref<4xi4>
    %wide = memref.get_global @wide : memref<4xi24>
    %z = memref.get_global @z : memref<4xcomplex<f32>>
    %y = memref.alloc() : memref<4xi32>
    %f = memref.alloc() : memref<4xf32>
    gpu.launch_func @device::@kernel blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1)
      args(%w : memref<4xi4>, %wide : memref<4xi24>, %z : memref<4xcomplex<f32>>, %y : memref<4xi32>, %f : memref<4xf32>)
    %products = vector.load %y[%c0] : memref<4xi32>, vector<4xi32>
    vector.print %products : vector<4xi32>
    %stored = vector.load %w[%c0] : memref<4xi4>, vector<4xi4>
    vector.print %stored : vector<4xi4>
    %kept = vector.load %wide[%c0] : memref<4xi24>, vector<4xi24>
    vector.print %kept : vector<4xi24>
    %floats = vector.load %f[%c0] : memref<4xf32>, vector<4xf32>
    vector.print %floats : vector<4xf32>
    return
  }
}
