// RUN: gangplank opt %s --narrow-index | FileCheck %s

// CHECK: #dlti.dl_spec<index = 32 : i32>
// CHECK: arith.divsi %thread_id_x, %c3 : index
// CHECK-NEXT: %[[WHOLE:.*]] = arith.index_castui %thread_id_x : index to i64
// CHECK-NEXT: %[[FAR:.*]] = arith.muli %[[WHOLE]], %{{.*}} : i64
// CHECK: arith.divsi %[[FAR]], %c3_i64 : i64
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @divide() kernel {
      %c3 = arith.constant 3 : index
      %huge = arith.constant 1099511627776 : index
      %t = gpu.thread_id x
      %row = arith.divsi %t, %c3 : index
      %far = arith.muli %t, %huge : index
      %page = arith.divsi %far, %c3 : index
      gpu.return
    }
  }
}
