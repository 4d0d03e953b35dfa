// Narrow and 64-bit workgroup arrays, with plain and atomic accesses; a memref of vectors; a vector load from memory that also has float atomics.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %out = memref.alloc() : memref<4xvector<3xi64>>
  %peaks = memref.alloc() : memref<8xf32>
  %initial = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 0.0, 0.0, 0.0, 0.0]> : vector<8xf32>
  vector.store %initial, %peaks[%c0] : memref<8xf32>, vector<8xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%grid_x = %c1, %grid_y = %c1, %grid_z = %c1)
             threads(%tx, %ty, %tz) in (%block_x = %c32, %block_y = %c1, %block_z = %c1)
             workgroup(%bytes: memref<9000xi8, #gpu.address_space<workgroup>>,
                       %counts: memref<4xi16, #gpu.address_space<workgroup>>,
                       %sums: memref<4xf64, #gpu.address_space<workgroup>>) {
    %leads = arith.cmpi ult, %tx, %c4 : index
    scf.if %leads {
      %no_count = arith.constant 0 : i16
      %no_sum = arith.constant 0.0 : f64
      memref.store %no_count, %counts[%tx] : memref<4xi16, #gpu.address_space<workgroup>>
      memref.store %no_sum, %sums[%tx] : memref<4xf64, #gpu.address_space<workgroup>>
    }
    %byte = arith.index_cast %tx : index to i8
    %c9 = arith.constant 9 : i8
    %wrapped = arith.muli %byte, %c9 : i8
    memref.store %wrapped, %bytes[%tx] : memref<9000xi8, #gpu.address_space<workgroup>>
    gpu.barrier
    %c31 = arith.constant 31 : index
    %mirror = arith.subi %c31, %tx : index
    %theirs = memref.load %bytes[%mirror] : memref<9000xi8, #gpu.address_space<workgroup>>
    %slot = arith.remui %tx, %c4 : index
    %count = arith.extsi %theirs : i8 to i16
    %0 = memref.atomic_rmw addi %count, %counts[%slot] : (i16, memref<4xi16, #gpu.address_space<workgroup>>) -> i16
    %double = arith.uitofp %theirs : i8 to f64
    %1 = memref.atomic_rmw addf %double, %sums[%slot] : (f64, memref<4xf64, #gpu.address_space<workgroup>>) -> f64
    %weights = vector.load %peaks[%c0] : memref<8xf32>, vector<4xf32>
    %weight = vector.extract %weights[%slot] : f32 from vector<4xf32>
    %single = arith.sitofp %theirs : i8 to f32
    %weighted = arith.mulf %single, %weight : f32
    %upper = arith.addi %slot, %c4 : index
    %2 = memref.atomic_rmw maxnumf %weighted, %peaks[%upper] : (f32, memref<8xf32>) -> f32
    gpu.barrier
    scf.if %leads {
      %total = memref.load %counts[%tx] : memref<4xi16, #gpu.address_space<workgroup>>
      %sum = memref.load %sums[%tx] : memref<4xf64, #gpu.address_space<workgroup>>
      %first = arith.extsi %total : i16 to i64
      %second = arith.fptosi %sum : f64 to i64
      %third = arith.extsi %theirs : i8 to i64
      %row = vector.from_elements %first, %second, %third : vector<3xi64>
      memref.store %row, %out[%tx] : memref<4xvector<3xi64>>
    }
    gpu.terminator
  }
  scf.for %i = %c0 to %c4 step %c1 {
    %row = memref.load %out[%i] : memref<4xvector<3xi64>>
    vector.print %row : vector<3xi64>
  }
  %all = vector.load %peaks[%c0] : memref<8xf32>, vector<8xf32>
  vector.print %all : vector<8xf32>
  return
}
