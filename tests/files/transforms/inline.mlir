// RUN: gangplank opt %s --inline --split-input-file --verify-diagnostics | FileCheck %s
// RUN: gangplank opt %s --inline=all --split-input-file --verify-diagnostics | FileCheck %s --check-prefix=ALL

// Twenty functions that each call the next twice would be millions of ops.
// RUN: for n in $(seq 22); do echo "func.func @f$n() { call @f$((n-1))() : () -> () call @f$((n-1))() : () -> () return }"; done \
// RUN:   | sed '$s/() {/() attributes {gangplank.offload} {/; 1i func.func @f0() { return }' \
// RUN:   | exits 1 gangplank opt --inline 2>&1 | FileCheck %s --check-prefix=GROWTH
// GROWTH: more than 1000000 ops to one kernel

func.func private @declared(i32)

// CHECK-NOT: func.func private @magnitude
func.func private @magnitude(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %negative = arith.cmpi slt, %x, %zero : i32
  cf.cond_br %negative, ^flip, ^keep
^flip:
  %flipped = arith.subi %zero, %x : i32
  return %flipped : i32
^keep:
  return %x : i32
}

func.func @twice(%x: i32) -> i32 {
  %sum = arith.addi %x, %x : i32
  return %sum : i32
}

func.func @kept() attributes {no_inline} {
  return
}

// CHECK-LABEL: @offload
// CHECK-NEXT: arith.addi %arg0, %arg0
// CHECK-NEXT: %[[R:.*]] = scf.execute_region
// CHECK-COUNT-2: scf.yield
// CHECK: call @declared(%[[R]])
// CHECK-NEXT: return
func.func @offload(%x: i32) attributes {gangplank.offload} {
  %a = func.call @twice(%x) : (i32) -> i32
  %b = func.call @magnitude(%a) : (i32) -> i32
  func.call @declared(%b) : (i32) -> ()
  func.call @kept() : () -> ()
  return
}

// CHECK-LABEL: @host
// CHECK-NEXT: call @twice
// ALL-LABEL: @host
// ALL-NEXT: arith.addi
// ALL-NEXT: call @offload
// ALL-NEXT: call @host
// ALL-NEXT: call @kept
func.func @host(%x: i32) {
  %a = func.call @twice(%x) : (i32) -> i32
  func.call @offload(%a) : (i32) -> ()
  func.call @host(%a) : (i32) -> ()
  func.call @kept() : () -> ()
  return
}

// -----

gpu.module @kernels {
  // expected-note @+1 {{@even is defined here}}
  func.func @even() {
    func.call @odd() : () -> ()
    return
  }
  func.func @odd() {
    // expected-error @+1 {{@even ends up calling itself}}
    func.call @even() : () -> ()
    return
  }
  gpu.func @kernel() kernel {
    func.call @even() : () -> ()
    gpu.return
  }
}
