// RUN: gangplank opt %s --form-compute-regions --outline-offloads --simplify-offloads \
// RUN:   --assign-par-dims --cache-rows --canonicalize | FileCheck %s

// CHECK:      gangplank.overlap
// CHECK:      %[[ROW:.*]] = memref.alloca() {gangplank.compiler_made} : memref<64xf32>
// CHECK-NEXT: scf.for
// CHECK-NEXT:   %[[X:.*]] = memref.load
// CHECK-NEXT:   memref.store %[[X]], %[[ROW]]
// CHECK:      scf.for
// CHECK-NEXT:   memref.load %[[ROW]]
module attributes {dlti.target_system_spec = #dlti.target_system_spec<
    "GPU" = #dlti.target_device_spec<"class" = "cpu">>} {
  func.func @normalize(%a: memref<4096x64xf32>, %b: memref<4096x64xf32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %c4096 = arith.constant 4096 : index
    %zero = arith.constant 0.0 : f32
    scf.parallel (%i) = (%c0) to (%c4096) step (%c1) {
      %sum = scf.for %j = %c0 to %c64 step %c1 iter_args(%so_far = %zero) -> (f32) {
        %x = memref.load %a[%i, %j] : memref<4096x64xf32>
        %next = arith.addf %so_far, %x : f32
        scf.yield %next : f32
      }
      scf.for %k = %c0 to %c64 step %c1 {
        %again = memref.load %a[%i, %k] : memref<4096x64xf32>
        %share = arith.divf %again, %sum : f32
        memref.store %share, %b[%i, %k] : memref<4096x64xf32>
      }
    }
    return
  }
}
