// Launches the shader that a test pastes in, on the numbers 1 to 48.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @main(%data: memref<48xi32>) kernel {
      gpu.return
    }
    // SHADER
  }

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c16 = arith.constant 16 : index
    %c48 = arith.constant 48 : index
    %data = memref.alloc() : memref<48xi32>
    scf.for %i = %c0 to %c48 step %c1 {
      %next = arith.addi %i, %c1 : index
      %number = arith.index_cast %next : index to i32
      memref.store %number, %data[%i] : memref<48xi32>
    }
    gpu.launch_func @kernels::@main blocks in (%c3, %c1, %c1) threads in (%c16, %c1, %c1) args(%data : memref<48xi32>)
    %all = vector.load %data[%c0] : memref<48xi32>, vector<48xi32>
    vector.print %all : vector<48xi32>
    return
  }
}
