// RUN: gangplank opt %s --target webgpu --share-routines | FileCheck %s
// RUN: gangplank opt %s --target desktop --share-routines | FileCheck %s --check-prefix=KEPT

// CHECK: %[[A:[a-z0-9_]+]] = memref.load %[[DATA:[a-z0-9_]+]][%[[I:[a-z0-9_]+]]]
// CHECK: scf.for %[[STEP:[a-z0-9_]+]] ={{.*}}{
// CHECK:   arith.cmpi ult, %[[STEP]],{{.*}}
// CHECK:     memref.store %[[A]], %[[PASSED:[a-z0-9_]+]][]
// CHECK:     memref.store{{.*}}, %[[CHOSEN:[a-z0-9_]+]][]
// CHECK:   %[[WHICH:[a-z0-9_]+]] = memref.load %[[CHOSEN]][]
// CHECK:   scf.if{{.*}}{
// CHECK:     %[[ARGUMENT:[a-z0-9_]+]] = memref.load %[[PASSED]][]
// CHECK:     %[[RESULT:[a-z0-9_]+]] = func.call @hash(%[[ARGUMENT]])
// CHECK:     memref.store %[[RESULT]], %[[PASSED]][]
// CHECK-NOT: func.call

// No compiler of this target needs it.
// KEPT-COUNT-10: func.call @hash

// With every call inlined, the kernel would have over 3000 ops.
gpu.module @m {
  func.func private @mix(%x0: i32) -> i32 {
    %x1 = arith.muli %x0, %x0 : i32
    %x2 = arith.xori %x1, %x0 : i32
    %x3 = arith.muli %x2, %x0 : i32
    %x4 = arith.xori %x3, %x0 : i32
    %x5 = arith.muli %x4, %x0 : i32
    %x6 = arith.xori %x5, %x0 : i32
    %x7 = arith.muli %x6, %x0 : i32
    return %x7 : i32
  }
  func.func private @round(%x0: i32) -> i32 {
    %x1 = func.call @mix(%x0) : (i32) -> i32
    %x2 = func.call @mix(%x1) : (i32) -> i32
    %x3 = func.call @mix(%x2) : (i32) -> i32
    %x4 = func.call @mix(%x3) : (i32) -> i32
    %x5 = func.call @mix(%x4) : (i32) -> i32
    %x6 = func.call @mix(%x5) : (i32) -> i32
    return %x6 : i32
  }
  func.func private @hash(%x0: i32) -> i32 {
    %x1 = func.call @round(%x0) : (i32) -> i32
    %x2 = func.call @round(%x1) : (i32) -> i32
    %x3 = func.call @round(%x2) : (i32) -> i32
    %x4 = func.call @round(%x3) : (i32) -> i32
    %x5 = func.call @round(%x4) : (i32) -> i32
    %x6 = func.call @round(%x5) : (i32) -> i32
    return %x6 : i32
  }
  gpu.func @kernel(%unused: memref<?xi32>) kernel {
    %i = gpu.thread_id x
    %data = gangplank.binding 0 : memref<?xi32>
    %x0 = memref.load %data[%i] : memref<?xi32>
    %x1 = func.call @hash(%x0) : (i32) -> i32
    %x2 = func.call @hash(%x1) : (i32) -> i32
    %x3 = func.call @hash(%x2) : (i32) -> i32
    %x4 = func.call @hash(%x3) : (i32) -> i32
    %x5 = func.call @hash(%x4) : (i32) -> i32
    %x6 = func.call @hash(%x5) : (i32) -> i32
    %x7 = func.call @hash(%x6) : (i32) -> i32
    %x8 = func.call @hash(%x7) : (i32) -> i32
    %x9 = func.call @hash(%x8) : (i32) -> i32
    %x10 = func.call @hash(%x9) : (i32) -> i32
    memref.store %x10, %data[%i] : memref<?xi32>
    gpu.return
  }
}
