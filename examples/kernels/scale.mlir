// A bare kernel: there is no host code, so the command line launches it with --grid and --block.
gpu.module @kernels {
  gpu.func @scale(%values: memref<?xf32>, %factor: f32) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.global_id x
    %n = memref.dim %values, %c0 : memref<?xf32>
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %value = memref.load %values[%i] : memref<?xf32>
      %scaled = arith.mulf %value, %factor : f32
      memref.store %scaled, %values[%i] : memref<?xf32>
    }
    gpu.return
  }
}
