// RUN: gangplank opt %s --target desktop+matrices --form-compute-regions --outline-offloads --use-matrix-units | FileCheck %s
// RUN: sed 's/ fastmath<reassoc>//' %s | gangplank opt - --target desktop+matrices --form-compute-regions --outline-offloads --use-matrix-units | FileCheck %s --check-prefix=ORDERED
// RUN: gangplank compile %s --target desktop+matrices --emit mlir -o - | mlir-opt-22 | FileCheck %s --check-prefix=SPIRV

// CHECK: gpu.launch
// CHECK-COUNT-8: gpu.subgroup_mma_compute
// CHECK-COUNT-4: gpu.subgroup_mma_store_matrix
// CHECK: acc.compute_region

// ORDERED-NOT: mma

// SPIRV: Logical Vulkan
// SPIRV: spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory|MakeAvailable|MakeVisible>
// SPIRV: spirv.Store "Workgroup" {{.*}}NonPrivatePointer
// SPIRV: spirv.KHR.CooperativeMatrixLoad {{.*}}<NonPrivatePointer>
func.func @product(%a: memref<?x?xf16>, %b: memref<?x?xf16>, %c: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = memref.dim %c, %c0 : memref<?x?xf32>
  %columns = memref.dim %c, %c1 : memref<?x?xf32>
  %depth = memref.dim %a, %c1 : memref<?x?xf16>
  scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) {
    %dot = scf.for %k = %c0 to %depth step %c1 iter_args(%sum = %zero) -> (f32) {
      %x = memref.load %a[%i, %k] : memref<?x?xf16>
      %y = memref.load %b[%k, %j] : memref<?x?xf16>
      %wide_x = arith.extf %x : f16 to f32
      %wide_y = arith.extf %y : f16 to f32
      %product = arith.mulf %wide_x, %wide_y : f32
      %next = arith.addf %sum, %product fastmath<reassoc> : f32
      scf.yield %next : f32
    }
    memref.store %dot, %c[%i, %j] : memref<?x?xf32>
  }
  return
}
