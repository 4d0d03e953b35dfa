// Host code alone: eight simple ops in each of `rounds` iterations, not counting the loop's own.
func.func @host_loop(%rounds: index, %x: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c63 = arith.constant 63 : index
  %zero = arith.constant 0.0 : f32
  %total = scf.for %i = %c0 to %rounds step %c1 iter_args(%before = %zero) -> f32 {
    %scaled = arith.muli %i, %c7 : index
    %at = arith.andi %scaled, %c63 : index
    %xi = memref.load %x[%at] : memref<?xf32>
    %whole = arith.index_cast %at : index to i32
    %weight = arith.sitofp %whole : i32 to f32
    %term = arith.mulf %xi, %weight : f32
    %after = arith.subf %term, %before : f32
    memref.store %xi, %x[%at] : memref<?xf32>
    scf.yield %after : f32
  }
  return %total : f32
}
