// RUN: gangplank opt %s --split-input-file --verify-diagnostics --target webgpu \
// RUN:   --unroll-vectors --emulate-narrow-floats --emulate-narrow-ints --emulate-i64

gpu.module @m {
  func.func @f(%x: i128) -> i128 {
    // expected-error @below {{uses an integer of more than 64 bits}}
    %y = arith.addi %x, %x : i128
    return %y : i128
  }
}

// -----

gpu.module @m {
  func.func @f(%x: f32) {
    // expected-error @below {{more than 4096 lanes}}
    %y = vector.broadcast %x : f32 to vector<100x100xf32>
    return
  }
}

// -----

gpu.module @m {
  func.func @f(%x: f32) -> f16 {
    // expected-error @below {{supports only `to_nearest_even`}}
    %y = arith.truncf %x upward : f32 to f16
    return %y : f16
  }
}

// -----

gpu.module @m {
  func.func @f(%x: i64) -> index {
    // expected-error @below {{needs `index` to be 32 bits wide}}
    %y = arith.index_cast %x : i64 to index
    return %y : index
  }
}
