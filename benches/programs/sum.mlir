// The sum of x, `rounds` times. The host gets each round's result, and returns the last.
func.func @sum(%rounds: index, %x: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?xf32>
  %last = scf.for %round = %c0 to %rounds step %c1 iter_args(%previous = %zero) -> f32 {
    %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> f32 {
      %xi = memref.load %x[%i] : memref<?xf32>
      scf.reduce(%xi : f32) {
      ^bb0(%lhs: f32, %rhs: f32):
        %both = arith.addf %lhs, %rhs : f32
        scf.reduce.return %both : f32
      }
    }
    scf.yield %sum : f32
  }
  return %last : f32
}
