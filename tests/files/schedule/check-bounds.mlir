// RUN: gangplank opt %s --form-compute-regions --outline-offloads --simplify-offloads --check-bounds | FileCheck %s

// CHECK-LABEL: func.func private @proved_offload
// CHECK-NOT: gangplank.checks
// CHECK-NOT: gangplank.in_bounds
// CHECK: return
func.func @proved(%y: memref<64xf32>, %v: f32) {
  scf.forall (%i) in (64) {
    memref.store %v, %y[%i] : memref<64xf32>
  }
  return
}

// CHECK-LABEL: func.func private @at_launch_offload
// CHECK-SAME: gangplank.checks
// CHECK-NOT: gangplank.in_bounds
// CHECK: return
func.func @at_launch(%y: memref<?xf32>, %v: f32, %n: index) {
  scf.forall (%i) in (%n) {
    memref.store %v, %y[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: func.func private @on_device_offload
// CHECK: %[[KEY:.*]] = memref.load
// CHECK: %[[VALID:.*]] = gangplank.in_bounds %[[KEY]]
// CHECK: memref.store %{{.*}}[%[[VALID]]]
func.func @on_device(%y: memref<?xf32>, %keys: memref<8xindex>, %v: f32) {
  scf.forall (%i) in (8) {
    %key = memref.load %keys[%i] : memref<8xindex>
    memref.store %v, %y[%key] : memref<?xf32>
  }
  return
}
