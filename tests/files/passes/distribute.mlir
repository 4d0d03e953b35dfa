// RUN: gangplank opt %s --form-compute-regions --outline-offloads --simplify-offloads \
// RUN:   --assign-par-dims --distribute --canonicalize --cse | FileCheck %s

// CHECK-LABEL: func.func private @fill_offload
// CHECK:      %[[BLOCKS:.*]] = arith.ceildivsi %[[TRIPS:.*]], %c256
// CHECK-NEXT: gpu.launch {{.*}} = %[[BLOCKS]], {{.*}} = %c256,
// CHECK-NEXT:   %[[I:.*]] = gpu.global_id x
// CHECK-NEXT:   %[[IN_RANGE:.*]] = arith.cmpi slt, %[[I]], %[[TRIPS]]
// CHECK-NEXT:   scf.if %[[IN_RANGE]]
// CHECK-NEXT:     memref.store %arg1, %arg0[%[[I]]]
func.func @fill(%a: memref<?xf32>, %x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    memref.store %x, %a[%i] : memref<?xf32>
  }
  return
}
