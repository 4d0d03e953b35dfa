// Emulated f16 reaches a driver through calls. Once they are inlined, it must still not take `x - x` or `x * 0` for 0.
memref.global @data : memref<3xf16> = dense<[0x7C00, 0x7E00, 2.0]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %data = memref.get_global @data : memref<3xf16>
  %out = memref.alloc() : memref<3x3xi32>
  scf.parallel (%i) = (%c0) to (%c3) step (%c1) {
    %zero = arith.constant 0.0 : f16
    %x = memref.load %data[%i] : memref<3xf16>
    %difference = arith.subf %x, %x : f16
    %quotient = arith.divf %x, %x : f16
    %product = arith.mulf %x, %zero : f16
    %all = vector.from_elements %difference, %quotient, %product : vector<3xf16>
    %is_nan = math.isnan %all : vector<3xf16>
    %flags = arith.extui %is_nan : vector<3xi1> to vector<3xi32>
    vector.store %flags, %out[%i, %c0] : memref<3x3xi32>, vector<3xi32>
  }
  scf.for %i = %c0 to %c3 step %c1 {
    %flags = vector.load %out[%i, %c0] : memref<3x3xi32>, vector<3xi32>
    vector.print %flags : vector<3xi32>
  }
  return
}
