// RUN: gangplank opt %s --expand-printf | FileCheck %s

// CHECK: %[[BITS:.*]] = arith.bitcast %arg0 : f32 to i32
// CHECK: %[[UPPER:.*]] = arith.shrui %arg1, %c32_i64
// CHECK-NEXT: %[[LOW:.*]] = arith.trunci %arg1
// CHECK-NEXT: %[[HIGH:.*]] = arith.trunci %[[UPPER]]
// CHECK-NEXT: gangplank.print "%f %ld\0A" [f32, i64]({{.*}}, %[[BITS]], %[[LOW]], %[[HIGH]])
// CHECK-NOT: gpu.printf
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @show(%x: f32, %n: i64) kernel {
      gpu.printf "%f %ld\n", %x, %n : f32, i64
      gpu.return
    }
  }
}
