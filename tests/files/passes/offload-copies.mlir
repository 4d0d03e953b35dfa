// RUN: gangplank opt %s --offload-copies | FileCheck %s

func.func @copies(%v: i32) {
  %a = memref.alloc() : memref<256x256xi32>
  %b = memref.alloc() : memref<254x254xi32>
  %row = memref.alloc() : memref<256xi32>
  scf.forall (%i, %j) in (254, 254) {
    memref.store %v, %b[%i, %j] : memref<254x254xi32>
  }
  // CHECK: acc.compute_region
  // CHECK: scf.parallel
  // CHECK-NOT: memref.copy
  %inner = memref.subview %a[1, 1] [254, 254] [1, 1] : memref<256x256xi32> to memref<254x254xi32, strided<[256, 1], offset: 257>>
  memref.copy %b, %inner : memref<254x254xi32> to memref<254x254xi32, strided<[256, 1], offset: 257>>

  // Two views of one buffer.
  // CHECK: memref.alloc() : memref<256xi32>
  // CHECK-COUNT-2: acc.compute_region
  // CHECK: memref.dealloc
  %left = memref.subview %a[0, 0] [256, 1] [1, 1] : memref<256x256xi32> to memref<256xi32, strided<[256]>>
  %right = memref.subview %a[0, 254] [256, 1] [1, 1] : memref<256x256xi32> to memref<256xi32, strided<[256], offset: 254>>
  memref.copy %right, %left : memref<256xi32, strided<[256], offset: 254>> to memref<256xi32, strided<[256]>>

  // One run.
  // CHECK-NOT: acc.compute_region
  // CHECK: memref.copy
  %top = memref.subview %a[1, 0] [1, 256] [1, 1] : memref<256x256xi32> to memref<256xi32, strided<[1], offset: 256>>
  memref.copy %top, %row : memref<256xi32, strided<[1], offset: 256>> to memref<256xi32>
  return
}
