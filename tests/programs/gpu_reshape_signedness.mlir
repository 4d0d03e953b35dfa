// A kernel that reshapes its argument, keeps integers with a signedness, and calls a function marked `no_inline`.

module attributes {gpu.container_module} {
  gpu.module @kernels {
    memref.global "private" constant @offsets : memref<2xsi16> = dense<[-100, 100]>

    func.func @element(%matrix: memref<?x?xui8>, %row: index, %column: index) -> ui8 attributes {no_inline} {
      %value = memref.load %matrix[%row, %column] : memref<?x?xui8>
      return %value : ui8
    }

    gpu.func @transpose(%flat: memref<6xui8>, %shape: memref<2xi32>, %bias: si16, %out: memref<6xsi16>) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %row = gpu.thread_id y
      %column = gpu.thread_id x
      %matrix = memref.reshape %flat(%shape) : (memref<6xui8>, memref<2xi32>) -> memref<?x?xui8>
      %turned = memref.alloca() : memref<2xindex>
      %rows = memref.dim %matrix, %c0 : memref<?x?xui8>
      %columns = memref.dim %matrix, %c1 : memref<?x?xui8>
      memref.store %columns, %turned[%c0] : memref<2xindex>
      memref.store %rows, %turned[%c1] : memref<2xindex>
      %result = memref.reshape %out(%turned) : (memref<6xsi16>, memref<2xindex>) -> memref<3x?xsi16>

      %value = func.call @element(%matrix, %row, %column) {no_inline} : (memref<?x?xui8>, index, index) -> ui8
      %offsets = memref.get_global @offsets : memref<2xsi16>
      %offset = memref.load %offsets[%row] : memref<2xsi16>
      gpu.printf "%d %d\n", %value, %offset : ui8, si16
      %0 = builtin.unrealized_conversion_cast %value : ui8 to i8
      %1 = builtin.unrealized_conversion_cast %offset : si16 to i16
      %2 = builtin.unrealized_conversion_cast %bias : si16 to i16
      %3 = arith.extui %0 : i8 to i16
      %4 = arith.addi %3, %1 : i16
      %5 = arith.addi %4, %2 : i16
      %sum = builtin.unrealized_conversion_cast %5 : i16 to si16
      memref.store %sum, %result[%column, %row] : memref<3x?xsi16>
      gpu.return
    }
  }

  memref.global @flat : memref<6xui8> = dense<[1, 2, 3, 200, 210, 220]>
  memref.global @shape : memref<2xi32> = dense<[2, 3]>

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %flat = memref.get_global @flat : memref<6xui8>
    %shape = memref.get_global @shape : memref<2xi32>
    %out = memref.alloc() : memref<6xsi16>
    %minus_five = arith.constant -5 : i16
    %bias = builtin.unrealized_conversion_cast %minus_five : i16 to si16
    gpu.launch_func @kernels::@transpose blocks in (%c1, %c1, %c1) threads in (%c3, %c2, %c1)
        args(%flat : memref<6xui8>, %shape : memref<2xi32>, %bias : si16, %out : memref<6xsi16>)
    %all = vector.load %out[%c0] : memref<6xsi16>, vector<6xsi16>
    vector.print %all : vector<6xsi16>
    return
  }
}
