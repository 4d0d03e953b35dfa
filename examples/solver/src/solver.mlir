// One Jacobi sweep: each inner point of `%to` becomes the mean of its neighbours in `%from`.
// It gives the greatest change.
func.func private @sweep(%from: memref<?x?xf32>, %to: memref<?x?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %quarter = arith.constant 0.25 : f32
  %rows = memref.dim %from, %c0 : memref<?x?xf32>
  %columns = memref.dim %from, %c1 : memref<?x?xf32>
  %change = affine.parallel (%i, %j) = (1, 1) to (%rows - 1, %columns - 1) reduce ("maximumf") -> f32 {
    %north = affine.load %from[%i - 1, %j] : memref<?x?xf32>
    %south = affine.load %from[%i + 1, %j] : memref<?x?xf32>
    %west = affine.load %from[%i, %j - 1] : memref<?x?xf32>
    %east = affine.load %from[%i, %j + 1] : memref<?x?xf32>
    %old = affine.load %from[%i, %j] : memref<?x?xf32>
    %vertical = arith.addf %north, %south : f32
    %horizontal = arith.addf %west, %east : f32
    %sum = arith.addf %vertical, %horizontal : f32
    %new = arith.mulf %sum, %quarter : f32
    affine.store %new, %to[%i, %j] : memref<?x?xf32>
    %difference = arith.subf %new, %old : f32
    %size = math.absf %difference : f32
    affine.yield %size : f32
  }
  return %change : f32
}

// Solves Laplace's equation inside the edges of `%plate`, and gives the number of sweeps.
func.func @solve(%plate: memref<?x?xf32>, %tolerance: f32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %none = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %rows = memref.dim %plate, %c0 : memref<?x?xf32>
  %columns = memref.dim %plate, %c1 : memref<?x?xf32>
  %scratch = memref.alloc(%rows, %columns) : memref<?x?xf32>
  memref.copy %plate, %scratch : memref<?x?xf32> to memref<?x?xf32>
  %sweeps = scf.while (%done = %none) : (i32) -> i32 {
    %ignored = func.call @sweep(%plate, %scratch) : (memref<?x?xf32>, memref<?x?xf32>) -> f32
    %change = func.call @sweep(%scratch, %plate) : (memref<?x?xf32>, memref<?x?xf32>) -> f32
    %count = arith.addi %done, %two : i32
    %is_moving = arith.cmpf ogt, %change, %tolerance : f32
    scf.condition(%is_moving) %count : i32
  } do {
  ^bb0(%count: i32):
    scf.yield %count : i32
  }
  memref.dealloc %scratch : memref<?x?xf32>
  return %sweeps : i32
}
