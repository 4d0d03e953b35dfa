// RUN: gangplank opt %s --check-loop-cap | FileCheck %s

// CHECK: scf.for %[[I:[a-z0-9_]+]] = %[[C0:[a-z0-9_]+]] to %[[C5000:[a-z0-9_]+]] step %[[C1:[a-z0-9_]+]] {
// CHECK: %[[TWO:[a-z0-9_]+]] = gangplank.parameter #gangplank.expr<"2"> : i32
// CHECK: %[[COUNTED:[a-z0-9_]+]] = scf.for %[[J:[a-z0-9_]+]] = %[[ZERO:[a-z0-9_]+]] to %[[TWO]]{{.*}}
// CHECK: %[[WHOLE:[a-z0-9_]+]] = arith.cmpi eq, %[[COUNTED]], %[[TWO]] : i32
// CHECK: cf.assert %[[WHOLE]], "this driver{{.*}}ends a thread's loops after 1000 iterations{{.*}}"
// CHECK: gpu.return
module attributes {dlti.target_system_spec = #dlti.target_system_spec<
    "GPU" = #dlti.target_device_spec<"loop_cap" = 1000>>} {
  gpu.module @m {
    gpu.func @kernel() kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c5000 = arith.constant 5000 : index
      scf.for %i = %c0 to %c5000 step %c1 {
      }
      gpu.return
    }
  }
}
