// RUN: gangplank opt %s --allow-fast-math | FileCheck %s

// CHECK: arith.mulf {{.*}} fastmath<reassoc,nsz,arcp,contract,afn>
// CHECK-NEXT: arith.addf {{.*}} fastmath<reassoc,nsz,arcp,contract,afn>
// CHECK-NEXT: arith.addf {{.*}} fastmath<reassoc,nnan,nsz,arcp,contract,afn>
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @axpy(%a: f32, %x: f32, %y: f32) kernel {
      %ax = arith.mulf %a, %x : f32
      %sum = arith.addf %ax, %y : f32
      %own = arith.addf %ax, %y fastmath<nnan> : f32
      gpu.return
    }
  }
}
