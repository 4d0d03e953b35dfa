// A driver that knows a value is not below zero must still clear its sign.
memref.global @data : memref<2xf32> = dense<[-6.5, -0.0]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %data = memref.get_global @data : memref<2xf32>
  scf.parallel (%i) = (%c0) to (%c1) step (%c1) {
    %zero = arith.constant -0.0 : f32
    %one = arith.constant 1.0 : f32
    %y = memref.load %data[%c0] : memref<2xf32>
    %power = math.powf %zero, %y : f32
    memref.store %power, %data[%c0] : memref<2xf32>

    %is_less = arith.cmpf olt, %y, %one : f32
    %chosen = arith.select %is_less, %zero, %one : f32
    %size = math.absf %chosen : f32
    %sign = math.copysign %one, %size : f32
    memref.store %sign, %data[%c1] : memref<2xf32>
  }
  %all = vector.load %data[%c0] : memref<2xf32>, vector<2xf32>
  vector.print %all : vector<2xf32>
  return
}
