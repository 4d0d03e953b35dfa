// RUN: gangplank compile %s --emit spv -o %t && FileCheck %s < %t/manifest.json

// @plain is skipped, unless it stands in for @fast. Its check must apply then too.
// CHECK: "checks"
// CHECK: "applies": "lt(0, argument(1))"
// CHECK-NEXT: "index": "add(argument(1), -1)"
module attributes {gpu.container_module} {
  func.func private @fill(%y: memref<?xf32>, %n: index) attributes {gangplank.offload = "fill"} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %is_empty = arith.cmpi eq, %n, %c0 : index
    %blocks = arith.select %is_empty, %n, %c0 : index
    gpu.launch_func @m::@fast blocks in (%n, %c1, %c1) threads in (%c1, %c1, %c1) {gangplank.otherwise = 1}
    gpu.launch_func @m::@plain blocks in (%blocks, %c1, %c1) threads in (%c1, %c1, %c1) args(%y : memref<?xf32>) {gangplank.original = 1}
    return
  }
  gpu.module @m {
    gpu.func @fast() kernel {
      gpu.return
    }
    gpu.func @plain(%y: memref<?xf32>) kernel {
      %i = gpu.block_id x
      %v = arith.constant 1.0 : f32
      memref.store %v, %y[%i] : memref<?xf32>
      gpu.return
    }
  }
}
