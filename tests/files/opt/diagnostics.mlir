// RUN: gangplank opt %s --split-input-file --verify-diagnostics | FileCheck %s
// RUN: exits 1 gangplank opt %s --split-input-file 2>&1 >/dev/null | FileCheck %s --check-prefix=PLAIN
// RUN: sed 's/@+1/@+2/' %s | exits 1 gangplank opt --split-input-file --verify-diagnostics 2>&1 | FileCheck %s --check-prefix=MOVED

// CHECK: @first
func.func private @first()

// -----

// MOVED: unexpected error
// MOVED: was not produced
func.func @undefined() {
  // PLAIN: diagnostics.mlir:[[@LINE+2]]
  // expected-error @+1 {{undeclared SSA value}}
  return %missing : i32
}

// -----

func.func @undefined() {
  // expected-error-re @below {{{{un[a-z]+}} SSA}}
  return %missing : i32
}

// -----

// CHECK: // ---
// CHECK: @last
func.func private @last()
