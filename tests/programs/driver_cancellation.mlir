// inf - inf is NaN, in every spelling in which a driver could take it for `x - x`.
memref.global @data : memref<2xf32> = dense<[0x7F800000, 3.0]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %data = memref.get_global @data : memref<2xf32>
  %out = memref.alloc() : memref<2x8xi32>
  scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
    %one = arith.constant 1.0 : f32
    %minus_one = arith.constant -1.0 : f32
    %x = memref.load %data[%i] : memref<2xf32>
    %minus_x = arith.negf %x : f32
    %x_again = arith.negf %minus_x : f32
    %0 = arith.addf %x, %minus_x : f32
    %1 = arith.addf %minus_x, %x : f32
    %2 = arith.subf %x, %x_again : f32
    %3 = arith.divf %x_again, %x : f32
    %4 = math.fma %x, %one, %minus_x fastmath<contract> : f32
    %5 = math.fma %minus_one, %x, %x fastmath<contract> : f32
    %product = arith.mulf %x, %minus_one fastmath<contract> : f32
    %6 = arith.addf %product, %x fastmath<contract> : f32
    %zeros = arith.constant dense<0> : vector<8xi32>
    vector.store %zeros, %out[%i, %c0] : memref<2x8xi32>, vector<8xi32>
    %reloaded = memref.load %data[%i] : memref<2xf32>
    %7 = arith.subf %x, %reloaded : f32
    %all = vector.from_elements %0, %1, %2, %3, %4, %5, %6, %7 : vector<8xf32>
    %is_nan = math.isnan %all : vector<8xf32>
    %flags = arith.extui %is_nan : vector<8xi1> to vector<8xi32>
    vector.store %flags, %out[%i, %c0] : memref<2x8xi32>, vector<8xi32>
  }
  scf.for %i = %c0 to %c2 step %c1 {
    %flags = vector.load %out[%i, %c0] : memref<2x8xi32>, vector<8xi32>
    vector.print %flags : vector<8xi32>
  }
  return
}
