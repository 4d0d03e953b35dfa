// RUN: gangplank opt %s --parallelize-loops | FileCheck %s

// CHECK-LABEL: @column_sums
// CHECK: gangplank.overlap
// CHECK: scf.parallel
// CHECK-NEXT: scf.for
// CHECK: } else {
// CHECK-NEXT: affine.for
func.func @column_sums(%x: memref<1000x1000xf32>, %sums: memref<1000xf32>) {
  affine.for %r = 0 to 1000 {
    affine.for %c = 0 to 1000 {
      %v = affine.load %x[%r, %c] : memref<1000x1000xf32>
      %old = affine.load %sums[%c] : memref<1000xf32>
      %new = arith.addf %old, %v : f32
      affine.store %new, %sums[%c] : memref<1000xf32>
    }
  }
  return
}

// With nothing left to test, the original is gone. The two loops are one, over a rectangle.
// CHECK-LABEL: @triangle
// CHECK-NOT: affine.for
// CHECK: scf.parallel (%{{.*}}, %{{.*}}) =
// CHECK: scf.if
// CHECK-NOT: affine.for
func.func @triangle(%x: memref<500x500xf32>, %v: f32) {
  affine.for %i = 0 to 500 {
    affine.for %j = affine_map<(i) -> (i)>(%i) to 500 {
      affine.store %v, %x[%i, %j] : memref<500x500xf32>
    }
  }
  return
}

// The host launches a strip of the million steps at a time.
// CHECK-LABEL: @strips
// CHECK: scf.for
// CHECK: arith.minsi
// CHECK: acc.compute_region
// CHECK: scf.parallel
// CHECK-NEXT: scf.for
func.func @strips(%x: memref<1000001x100xi32>) {
  affine.for %t = 0 to 1000000 {
    affine.for %j = 0 to 100 {
      %v = affine.load %x[%t, %j] : memref<1000001x100xi32>
      affine.store %v, %x[%t + 1, %j] : memref<1000001x100xi32>
    }
  }
  return
}

// CHECK-LABEL: @count
// CHECK: scf.parallel (%{{.*}}, %{{.*}}) = {{.*}} init
// CHECK-NOT: scf.for
// CHECK: scf.reduce
func.func @count(%x: memref<500x500xi1>) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %n = affine.for %i = 0 to 500 iter_args(%a = %zero) -> i32 {
    %row = affine.for %j = 0 to 500 iter_args(%b = %a) -> i32 {
      %is_set = affine.load %x[%i, %j] : memref<500x500xi1>
      %next = scf.if %is_set -> i32 {
        %more = arith.addi %b, %one : i32
        scf.yield %more : i32
      } else {
        scf.yield %b : i32
      }
      affine.yield %next : i32
    }
    affine.yield %row : i32
  }
  return %n : i32
}

// A running value that is stored, or that a branch resets, is no reduction.
// CHECK-LABEL: @no_reductions
// CHECK-NOT: acc.compute_region
func.func @no_reductions(%x: memref<100000xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %total = affine.for %i = 0 to 100000 iter_args(%sum = %zero) -> i32 {
    %v = affine.load %x[%i] : memref<100000xi32>
    %next = arith.addi %sum, %v : i32
    affine.store %next, %x[%i] : memref<100000xi32>
    affine.yield %next : i32
  }
  %tail = affine.for %i = 0 to 100000 iter_args(%sum = %total) -> i32 {
    %v = affine.load %x[%i] : memref<100000xi32>
    %more = arith.addi %sum, %v : i32
    %ends = arith.cmpi eq, %v, %zero : i32
    %next = arith.select %ends, %zero, %more : i32
    affine.yield %next : i32
  }
  return %tail : i32
}

// All rows are one, so the iterations of %i write the same elements.
// CHECK-LABEL: @broadcast
// CHECK-NOT: acc.compute_region
func.func @broadcast(%x: memref<500x500xindex, strided<[0, 1]>>) {
  affine.for %i = 0 to 500 {
    affine.for %j = 0 to 500 {
      affine.store %i, %x[%i, %j] : memref<500x500xindex, strided<[0, 1]>>
    }
  }
  return
}

// The tiles of the first nest are apart, and those of the second overlap.
// CHECK-LABEL: @tiles
// CHECK-NOT: scf.for
// CHECK: scf.parallel (%{{.*}}, %{{.*}}) =
// CHECK: affine.for
func.func @tiles(%x: memref<100000xindex>) {
  affine.for %t = 0 to 100000 step 32 {
    affine.for %i = affine_map<(t) -> (t)>(%t) to min affine_map<(t) -> (t + 32, 100000)>(%t) {
      affine.store %t, %x[%i] : memref<100000xindex>
    }
  }
  affine.for %t = 0 to 100000 step 32 {
    affine.for %i = affine_map<(t) -> (t)>(%t) to min affine_map<(t) -> (t + 33, 100000)>(%t) {
      affine.store %t, %x[%i] : memref<100000xindex>
    }
  }
  return
}
