// MLIR reads both forms of what we print as it reads the original.
// RUN: mlir-opt %s -o %t/wanted.mlir
// RUN: gangplank opt %s | mlir-opt | diff - %t/wanted.mlir
// RUN: gangplank opt %s --mlir-print-op-generic | gangplank opt | mlir-opt | diff - %t/wanted.mlir
// RUN: gangplank opt %s --mlir-print-op-generic | mlir-opt | diff - %t/wanted.mlir

spirv.module @k Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> attributes {gangplank.x = 1} {
  spirv.GlobalVariable @b bind(0, 0) {non_writable, coherent} : !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0, NonWritable]), Block>, StorageBuffer>
  spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.SpecConstant @sc spec_id(3) = 5 : i32
  spirv.SpecConstantComposite @scc (@sc, @sc) : vector<2xi32>
  spirv.GlobalVariable @p initializer(@sc) : !spirv.ptr<i32, Private>
  spirv.func @f(%a: i32, %m: !spirv.matrix<3 x vector<3xf32>>) -> i32 "None" { spirv.ReturnValue %a : i32 }
  spirv.func @main() "None" attributes {foo} {
    %c = spirv.Constant 0 : i32
    %t = spirv.Constant true
    %arr = spirv.Constant dense<[1,2]> : tensor<2xi32> : !spirv.array<2 x i32>
    %arr2 = spirv.Constant [1 : i32, 2 : i32] : !spirv.array<2 x i32>
    %vv = spirv.Constant dense<[1,2]> : vector<2xi32>
    %v = spirv.Variable init(%c) : !spirv.ptr<i32, Function>
    %a = spirv.mlir.addressof @b : !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0, NonWritable]), Block>, StorageBuffer>
    %e = spirv.AccessChain %a[%c, %c] : !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0, NonWritable]), Block>, StorageBuffer>, i32, i32 -> !spirv.ptr<f32, StorageBuffer>
    %l = spirv.Load "StorageBuffer" %e ["Aligned|Volatile", 4] : f32
    %s = spirv.FAdd %l, %l {no_contraction} : f32
    spirv.Store "StorageBuffer" %e, %s : f32
    %x = spirv.CompositeExtract %vv[1 : i32] : vector<2xi32>
    %y = spirv.CompositeInsert %x, %vv[1 : i32] : i32 into vector<2xi32>
    %r = spirv.mlir.selection control(Flatten) -> i32 {
      spirv.BranchConditional %t [1, 2], ^a, ^m(%c : i32)
    ^a:
      spirv.Branch ^m(%x : i32)
    ^m(%z: i32):
      spirv.mlir.merge %z : i32
    }
    spirv.mlir.selection {
      spirv.Switch %c : i32, [default: ^m, 1: ^a, -2: ^m]
    ^a:
      spirv.Branch ^m
    ^m:
      spirv.mlir.merge
    }
    spirv.mlir.loop control(Unroll) {
      spirv.Branch ^h(%c : i32)
    ^h(%i: i32):
      spirv.BranchConditional %t, ^c, ^m
    ^c:
      spirv.Branch ^h(%i : i32)
    ^m:
      spirv.mlir.merge
    }
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
    %at = spirv.AtomicIAdd <Device> <None> %v, %c : !spirv.ptr<i32, Function>
    %g = spirv.GroupNonUniformFAdd <Subgroup> <Reduce> %l : f32 -> f32
    %ic = spirv.IAddCarry %c, %c : !spirv.struct<(i32, i32)>
    %u = spirv.Undef : i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main, @id
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
  spirv.ExecutionMode @main "SignedZeroInfNanPreserve", 32
  spirv.func @rest(%i: i32, %x: f32, %v: vector<3xf32>, %m: !spirv.matrix<3 x vector<3xf32>>, %b: i1,
                   %p: !spirv.ptr<i32, Workgroup>) "Inline|Pure" {
    %0 = spirv.BitFieldInsert %i, %i, %i, %i : i32, i32, i32
    %1 = spirv.BitFieldSExtract %i, %i, %i : i32, i32, i32
    %2 = spirv.AtomicCompareExchange <Workgroup> <Acquire> <None> %p, %i, %i : !spirv.ptr<i32, Workgroup>
    %3 = spirv.AtomicIIncrement <Workgroup> <None> %p : !spirv.ptr<i32, Workgroup>
    %4 = spirv.MatrixTimesScalar %m, %x : !spirv.matrix<3 x vector<3xf32>>, f32
    %5 = spirv.MatrixTimesVector %m, %v : !spirv.matrix<3 x vector<3xf32>>, vector<3xf32> -> vector<3xf32>
    %6 = spirv.Transpose %m : !spirv.matrix<3 x vector<3xf32>> -> !spirv.matrix<3 x vector<3xf32>>
    %7 = spirv.VectorTimesScalar %v, %x : (vector<3xf32>, f32) -> vector<3xf32>
    %8 = spirv.Dot %v, %v : vector<3xf32> -> f32
    %9 = spirv.VectorShuffle [0 : i32, 4 : i32] %v, %v : vector<3xf32>, vector<3xf32> -> vector<2xf32>
    %10 = spirv.VectorInsertDynamic %x, %v[%i] : vector<3xf32>, i32
    %11 = spirv.VectorExtractDynamic %v[%i] : vector<3xf32>, i32
    %12 = spirv.GL.FMix %x : f32, %x : f32, %x : f32 -> f32
    %13 = spirv.GL.Ldexp %x : f32, %i : i32 -> f32
    %14 = spirv.GL.Distance %v, %v : vector<3xf32>, vector<3xf32> -> f32
    %15 = spirv.GL.FClamp %x, %x, %x : f32
    %16 = spirv.GL.FrexpStruct %x : f32 -> !spirv.struct<(f32, i32)>
    %17 = spirv.GL.PackHalf2x16 %9 : vector<2xf32> -> i32
    %18 = spirv.GroupNonUniformElect <Subgroup> : i1
    %19 = spirv.GroupNonUniformBallot <Subgroup> %b : vector<4xi32>
    %20 = spirv.GroupNonUniformBallotBitCount <Subgroup> <Reduce> %19 : vector<4xi32> -> i32
    %21 = spirv.GroupNonUniformBallotFindLSB <Subgroup> %19 : vector<4xi32>, i32
    %22 = spirv.GroupNonUniformShuffleXor <Subgroup> %x, %i : f32, i32
    %four = spirv.Constant 4 : i32
    %23 = spirv.GroupNonUniformIAdd <Subgroup> <ClusteredReduce> %i cluster_size(%four) : i32, i32 -> i32
    %24 = spirv.mlir.referenceof @sc : i32
    %25 = spirv.FunctionCall @f(%i, %m) : (i32, !spirv.matrix<3 x vector<3xf32>>) -> i32
    %26 = spirv.SNegate %i : i32
    %27 = spirv.IsNan %v : vector<3xf32>
    %28 = spirv.Select %27, %v, %v : vector<3xi1>, vector<3xf32>
    spirv.MemoryBarrier <Device>, <AcquireRelease|UniformMemory>
    spirv.Return
  }
}
