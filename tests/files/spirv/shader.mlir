// A spirv.module runs in place of the kernel that its entry point is named after. It has phis and region results.
// RUN: gangplank run %s --device vulkan | FileCheck %s
// RUN: gangplank run %s --device gl | FileCheck %s
// RUN: gangplank run %s --device cpu | FileCheck %s

// Its buffer may have any shape, and another type of element.
// RUN: sed 's/<8xi32>/<2x4xf32>/g; s/out.%c0/&, %c0/; s/vector.print.*/%bits = vector.bitcast %all : vector<2x4xf32> to vector<2x4xi32> vector.print %bits : vector<2x4xi32>/' %s \
// RUN:   | gangplank run - --device vulkan | FileCheck %s --check-prefix=ROWS
// ROWS: ( ( 0, 10, 10, 20 ), ( 30, 50, 80, 130 ) )

// RUN: sed 's/threads in (%c4/threads in (%c2/' %s | exits 1 gangplank run - --device vulkan 2>&1 | FileCheck %s --check-prefix=BLOCK
// BLOCK: the block must be the shader's LocalSize, which is [4, 1, 1]
// RUN: sed 's/bind(0, 0)/bind(0, 1)/' %s | exits 1 gangplank run - --device vulkan 2>&1 | FileCheck %s --check-prefix=BINDING
// BINDING: it can't stand in for `fibonacci`: {{.*}} at a binding below 1

// A loop that lavapipe cuts short is an error, as in any kernel.
// RUN: sed 's/ULessThan %i, %x/ULessThan %i, %many/; s/%one = spirv.*/& %many = spirv.Constant 100000 : i32/' %s > %t/long.mlir
// RUN: gangplank run %t/long.mlir --device cpu > %t/right
// RUN: gangplank run %t/long.mlir --device vulkan > %t/got 2> %t/error && cmp %t/got %t/right || grep -q 'loop' %t/error

// The binary that MLIR makes of it deserializes, and runs too.
// RUN: sed -n '/^  spirv.module/,/^  }/p' %s | mlir-translate-22 --no-implicit-module --serialize-spirv -o %t/theirs.spv
// RUN: gangplank opt %t/theirs.spv | sed '1d; $d; s/spirv.module/& @__spv__kernels/' > %t/read.mlir
// RUN: sed -e '/^  spirv.module/,/^  }/d' -e "/^module/r $SCRATCH/read.mlir" %s | gangplank run - --device vulkan | FileCheck %s
// RUN: gangplank compile %t/theirs.spv --emit spv -o %t/out && ls %t/out/*.spv && for module in %t/out/*.spv; do spirv-val --target-env vulkan1.1 $module || exit; done
// RUN: head -c 200 %t/theirs.spv | exits 1 gangplank opt

// CHECK: ( 0, 10, 10, 20, 30, 50, 80, 130 )
module attributes {gpu.container_module} {
  spirv.module @__spv__kernels Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
    spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
    spirv.GlobalVariable @out bind(0, 0) : !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
    spirv.GlobalVariable @scalars : !spirv.ptr<!spirv.struct<(i32 [0])>, PushConstant>
    spirv.func @fibonacci() "None" {
      %zero = spirv.Constant 0 : i32
      %one = spirv.Constant 1 : i32
      %ids = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
      %xyz = spirv.Load "Input" %ids : vector<3xi32>
      %x = spirv.CompositeExtract %xyz[0 : i32] : vector<3xi32>
      %scalars = spirv.mlir.addressof @scalars : !spirv.ptr<!spirv.struct<(i32 [0])>, PushConstant>
      %first = spirv.AccessChain %scalars[%zero] : !spirv.ptr<!spirv.struct<(i32 [0])>, PushConstant>, i32 -> !spirv.ptr<i32, PushConstant>
      %seed = spirv.Load "PushConstant" %first : i32
      %result = spirv.mlir.loop -> i32 {
        spirv.Branch ^header(%zero, %zero, %seed : i32, i32, i32)
      ^header(%i: i32, %a: i32, %b: i32):
        %more = spirv.ULessThan %i, %x : i32
        spirv.BranchConditional %more, ^body, ^merge
      ^body:
        spirv.Branch ^continue
      ^continue:
        %c = spirv.IAdd %a, %b : i32
        %next = spirv.IAdd %i, %one : i32
        spirv.Branch ^header(%next, %b, %c : i32, i32, i32)
      ^merge:
        spirv.mlir.merge %a : i32
      }
      %out = spirv.mlir.addressof @out : !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
      %place = spirv.AccessChain %out[%zero, %x] : !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
      spirv.Store "StorageBuffer" %place, %result : i32
      spirv.Return
    }
    spirv.EntryPoint "GLCompute" @fibonacci, @id
    spirv.ExecutionMode @fibonacci "LocalSize", 4, 1, 1
  }

  gpu.module @kernels {
    gpu.func @fibonacci(%seed: i32, %out: memref<8xi32>) kernel {
      gpu.return
    }
  }

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %seed = arith.constant 10 : i32
    %out = memref.alloc() : memref<8xi32>
    gpu.launch_func @kernels::@fibonacci blocks in (%c2, %c1, %c1) threads in (%c4, %c1, %c1) args(%seed : i32, %out : memref<8xi32>)
    %all = vector.load %out[%c0] : memref<8xi32>, vector<8xi32>
    vector.print %all : vector<8xi32>
    return
  }
}
