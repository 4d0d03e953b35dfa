// RUN: gangplank opt %s --symbol-dce | FileCheck %s

// CHECK-NOT: @unused
// CHECK: func.func private @used
// CHECK: func.func @main
func.func private @unused()
func.func private @used()
func.func @main() {
  call @used() : () -> ()
  return
}
