// RUN: gangplank run %s --device cpu | FileCheck %s
// RUN: gangplank run %s --device vulkan --target webgpu | FileCheck %s
// RUN: sed 's/x = %c32/x = %c1/' %s > %t/narrow.mlir && (! gangplank run %t/narrow.mlir --device cpu 2>&1) | FileCheck %s --check-prefix=NARROW

// Unsigned bytes, in a shape that the lanes don't divide, through a view and a call. The product is stored, and then
// loaded transposed, so lanes read what others wrote.
// CHECK: ( 88842, 84149, 121440, 124171, 150454, 48225 )
// NARROW: takes blocks of a multiple of 32 threads
!a = !gpu.mma_matrix<6x3xui8, "AOp">
!b = !gpu.mma_matrix<3x6xui8, "BOp">
!c = !gpu.mma_matrix<6x6xi32, "COp">
func.func @product(%a: !a, %b: !b) -> !c {
  %zero = arith.constant 0 : i32
  %zeros = gpu.subgroup_mma_constant_matrix %zero : !c
  %p = gpu.subgroup_mma_compute %a, %b, %zeros : !a, !b -> !c
  return %p : !c
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c32 = arith.constant 32 : index
  %x = memref.alloc() : memref<12x12xi8>
  %d = memref.alloc() : memref<6x6xi32>
  affine.for %r = 0 to 12 {
    affine.for %c = 0 to 12 {
      %k = affine.apply affine_map<(r, c) -> (r * 29 + c * 53)>(%r, %c)
      %i = arith.index_cast %k : index to i8
      affine.store %i, %x[%r, %c] : memref<12x12xi8>
    }
  }
  %view = memref.subview %x[1, 2] [6, 3] [1, 1] : memref<12x12xi8> to memref<6x3xi8, strided<[12, 1], offset: 14>>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %a = gpu.subgroup_mma_load_matrix %view[%c0, %c0] {leadDimension = 12 : index} : memref<6x3xi8, strided<[12, 1], offset: 14>> -> !a
    %b = gpu.subgroup_mma_load_matrix %x[%c0, %c0] {leadDimension = 12 : index} : memref<12x12xi8> -> !b
    %p = func.call @product(%a, %b) : (!a, !b) -> !c
    gpu.subgroup_mma_store_matrix %p, %d[%c0, %c0] {leadDimension = 6 : index} : !c, memref<6x6xi32>
    %turned = gpu.subgroup_mma_load_matrix %d[%c0, %c0] {leadDimension = 6 : index, transpose} : memref<6x6xi32> -> !c
    %sum = gpu.subgroup_mma_elementwise addi %p, %turned : (!c, !c) -> !c
    gpu.subgroup_mma_store_matrix %sum, %d[%c0, %c0] {leadDimension = 6 : index} : !c, memref<6x6xi32>
    gpu.terminator
  }
  %row = vector.load %d[%c2, %c0] : memref<6x6xi32>, vector<6xi32>
  vector.print %row : vector<6xi32>
  return
}
