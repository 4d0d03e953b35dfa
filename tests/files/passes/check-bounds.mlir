// RUN: gangplank opt %s --form-compute-regions --outline-offloads --check-bounds | FileCheck %s

// CHECK-LABEL: func.func private @scatter_offload
// CHECK-SAME: gangplank.checks = {{.*}}"add(argument(3), -1)"{{.*}}"size(1, 0)"
// CHECK-NOT: gangplank.in_bounds
// CHECK: %[[KEY:.*]] = memref.load
// CHECK-NEXT: %[[VALID:.*]] = gangplank.in_bounds %[[KEY]]
// CHECK-NEXT: memref.store %{{.*}}[%[[VALID]]]
func.func @scatter(%y: memref<?xf32>, %keys: memref<?xindex>, %v: f32, %n: index) {
  scf.forall (%i) in (%n) {
    %key = memref.load %keys[%i] : memref<?xindex>
    memref.store %v, %y[%key] : memref<?xf32>
  }
  return
}
