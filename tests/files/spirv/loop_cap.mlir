// RUN: gangplank opt %s --check-loop-cap | FileCheck %s

module attributes {dlti.target_system_spec = #dlti.target_system_spec<"GPU" = #dlti.target_device_spec<"loop_cap" = 1000>>} {
  gpu.module @m {
    // CHECK-LABEL: @bounded
    // CHECK-NOT: cf.assert
    gpu.func @bounded() kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c20 = arith.constant 20 : index
      scf.for %i = %c0 to %c20 step %c1 {
        scf.for %j = %c0 to %c20 step %c1 {
        }
      }
      gpu.return
    }

    // CHECK-LABEL: @nested
    // CHECK: cf.assert {{.*}}llvmpipe{{.*}} after 1000 iterations
    gpu.func @nested() kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c40 = arith.constant 40 : index
      scf.for %i = %c0 to %c40 step %c1 {
        scf.for %j = %c0 to %c40 step %c1 {
        }
      }
      gpu.return
    }
  }
}
