// RUN: gangplank opt %s --split-input-file --verify-diagnostics --convert-to-spirv --spirv-update-vce

gpu.module @m {
  gpu.func @k() kernel {
    // expected-error @+1 {{'arith.constant' op on f64 needs the capability Float64}}
    %x = arith.constant 1.0 : f64
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k() kernel {
    %x = arith.constant 1 : i32
    // expected-error @+1 {{'arith.ceildivsi' op on i32 has no counterpart in SPIR-V}}
    %y = arith.ceildivsi %x, %x : i32
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{has blocks of 512 threads, and the target allows 256}}
  gpu.func @k() kernel attributes {known_block_size = array<i32: 32, 16, 1>} {
    gpu.return
  }
}

// -----

gpu.module @m attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>} {
  gpu.func @k() kernel {
    // expected-error @+1 {{needs 20000 bytes of workgroup memory, and the target has 16384}}
    %tile = memref.alloca() : memref<5000xf32, #gpu.address_space<workgroup>>
    %id = gpu.thread_id x
    %x = memref.load %tile[%id] : memref<5000xf32, #gpu.address_space<workgroup>>
    gpu.return
  }
}

// -----

gpu.module @m attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>} {
  gpu.func @k(%a: memref<?xf32>) kernel {
    %data = gangplank.binding 0 : memref<?xf32>
    %id = gpu.thread_id x
    %x = arith.constant 1.0 : f32
    // expected-error @+1 {{on f32 needs the capability AtomicFloat32AddEXT}}
    %old = memref.atomic_rmw addf %x, %data[%id] : (f32, memref<?xf32>) -> f32
    gpu.return
  }
}

// -----

gpu.module @m {
  func.func private @forever() {
    // expected-error @+1 {{is recursive}}
    func.call @forever() : () -> ()
    return
  }
  gpu.func @k() kernel {
    func.call @forever() : () -> ()
    gpu.return
  }
}

// -----

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>} {
  spirv.module Logical GLSL450 {
    // expected-error @+1 {{needs SPIR-V 1.3 or the extension SPV_KHR_storage_buffer_storage_class}}
    spirv.GlobalVariable @data bind(0, 0) : !spirv.ptr<!spirv.struct<(f32 [0])>, StorageBuffer>
  }
}

// -----

spirv.module Logical GLSL450 {
  spirv.func @f(%p: !spirv.ptr<!spirv.struct<(f32, i32)>, Function>, %i: i32) "None" {
    // expected-error @+1 {{has an index that leads to no part}}
    %q = spirv.AccessChain %p[%i] : !spirv.ptr<!spirv.struct<(f32, i32)>, Function>, i32 -> !spirv.ptr<f32, Function>
    spirv.Return
  }
}

// -----

spirv.module Logical GLSL450 {
  spirv.func @f() "None" {
    // expected-error @+1 {{needs an entry, a header, a continue and a merge block}}
    spirv.mlir.loop {
      spirv.Branch ^merge
    ^merge:
      spirv.mlir.merge
    }
    spirv.Return
  }
}

// -----

// expected-error @+1 {{unknown SPIR-V type: in 'matrix', a matrix has 2 to 4 columns}}
func.func private @f(!spirv.matrix<5 x vector<2xf32>>)

// -----

// expected-error @+1 {{unknown SPIR-V type: in 'rtarray', expected the element type, but found a count}}
func @f(!spv.rtarray<4xf32>)
