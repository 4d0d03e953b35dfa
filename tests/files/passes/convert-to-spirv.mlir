// RUN: gangplank opt %s --convert-to-spirv | FileCheck %s

// CHECK: spirv.GlobalVariable @binding_0 bind(0, 0){{.*}}
// CHECK: spirv.func @main() "None" {
// CHECK:   %[[PLACE:[a-z0-9_]+]] = spirv.mlir.addressof @LocalInvocationId{{.*}}
// CHECK:   %[[IDS:[a-z0-9_]+]] = spirv.Load "Input" %[[PLACE]] : vector<3xi32>
// CHECK:   %[[I:[a-z0-9_]+]] = spirv.CompositeExtract %[[IDS]][0 : i32]{{.*}}
// CHECK:   %[[DATA:[a-z0-9_]+]] = spirv.mlir.addressof @binding_0{{.*}}
// CHECK:   %[[POINTER:[a-z0-9_]+]] = spirv.AccessChain %[[DATA]][%[[C0:[a-z0-9_]+]], %[[I]]]{{.*}}
// CHECK:   %[[X:[a-z0-9_]+]] = spirv.Load "StorageBuffer" %[[POINTER]] : i32
// CHECK:   %[[SQUARE:[a-z0-9_]+]] = spirv.IMul %[[X]], %[[X]] : i32
// CHECK: spirv.Store "StorageBuffer" %{{.*}}, %[[SQUARE]] : i32
// CHECK: spirv.EntryPoint "GLCompute" @main, @LocalInvocationId
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>} {
  gpu.module @m {
    gpu.func @kernel(%unused: memref<?xi32>) kernel {
      %i = gpu.thread_id x
      %data = gangplank.binding 0 : memref<?xi32>
      %x = memref.load %data[%i] : memref<?xi32>
      %square = arith.muli %x, %x : i32
      memref.store %square, %data[%i] : memref<?xi32>
      gpu.return
    }
  }
}
