// RUN: gangplank opt %s --erase-signedness | FileCheck %s

// CHECK: gpu.func @halve(%arg0: memref<i32>,
// CHECK-NEXT: %[[BITS:.*]] = memref.load %arg0[] : memref<i32>
// CHECK-NEXT: arith.shrui %[[BITS]]
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @halve(%x: memref<ui32>, %c1: i32) kernel {
      %u = memref.load %x[] : memref<ui32>
      %bits = builtin.unrealized_conversion_cast %u : ui32 to i32
      %half = arith.shrui %bits, %c1 : i32
      gpu.return
    }
  }
}
