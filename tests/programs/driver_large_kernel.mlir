// Where `f64` is emulated, these powers come to tens of thousands of ops once a driver has inlined their routines.
memref.global @starts : memref<4xf64> = dense<[0.25, 0.5, 1.5, 3.0]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %gamma = arith.constant 0.7 : f64
  %x = memref.get_global @starts : memref<4xf64>
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %x0 = memref.load %x[%i] : memref<4xf64>
    %p0 = math.powf %x0, %gamma : f64
    %x1 = arith.addf %p0, %x0 : f64
    %p1 = math.powf %x1, %gamma : f64
    %x2 = arith.addf %p1, %x0 : f64
    %p2 = math.powf %x2, %gamma : f64
    %x3 = arith.addf %p2, %x0 : f64
    memref.store %x3, %x[%i] : memref<4xf64>
  }
  %all = vector.load %x[%c0] : memref<4xf64>, vector<4xf64>
  vector.print %all : vector<4xf64>
  return
}
