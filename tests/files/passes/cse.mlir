// RUN: gangplank opt %s --cse | FileCheck %s

// CHECK: %[[A:.*]] = memref.load
// CHECK-NEXT: arith.addf %[[A]], %[[A]]
// CHECK-NEXT: memref.store
// CHECK-NEXT: %[[C:.*]] = memref.load
// CHECK-NEXT: return %[[C]]
func.func @f(%x: memref<?xf32>, %y: memref<?xf32>, %i: index) -> f32 {
  %a = memref.load %x[%i] : memref<?xf32>
  %b = memref.load %x[%i] : memref<?xf32>
  %sum = arith.addf %a, %b : f32
  memref.store %sum, %y[%i] : memref<?xf32>
  %c = memref.load %x[%i] : memref<?xf32>
  return %c : f32
}
