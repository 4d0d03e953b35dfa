// Kernel modules are rewritten in parallel, each with the data layout of the modules around it.
// RUN: gangplank opt %s -p 'builtin.module(gpu.module(canonicalize))' | FileCheck %s
// Of several errors, the first in the text is reported.
// RUN: gangplank opt %s -p 'gpu.module(inline)' --verify-diagnostics

module attributes {gpu.container_module, dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  // CHECK-LABEL: gpu.module @a
  // CHECK: arith.constant 32 : index
  gpu.module @a {
    func.func @width() -> index {
      %bits = index.sizeof
      return %bits : index
    }
  }
  // CHECK-LABEL: func.func @host
  // CHECK: index.sizeof
  func.func @host() -> index {
    %bits = index.sizeof
    return %bits : index
  }
  // CHECK-LABEL: gpu.module @b
  gpu.module @b {
    func.func @again() {
      // expected-error @+1 {{is recursive}}
      func.call @again() : () -> ()
      return
    }
    gpu.func @kernel() kernel {
      func.call @again() : () -> ()
      gpu.return
    }
  }
  // CHECK-LABEL: gpu.module @c
  gpu.module @c {
    func.func @again() {
      func.call @again() : () -> ()
      return
    }
    gpu.func @kernel() kernel {
      func.call @again() : () -> ()
      gpu.return
    }
  }
}
