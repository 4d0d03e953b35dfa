// Kernels of one block of 64 threads, which make two requests at each op. A comment gives the requests of its line,
// their sectors or passes over the banks, and the fewest possible.
module attributes {gpu.container_module} {
gpu.module @kernels {
  gpu.func @global(%a: memref<4096xf32>, %bytes: memref<64xi8>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c63 = arith.constant 63 : index
    %c64 = arith.constant 64 : index
    %t = gpu.thread_id x
    %next = arith.addi %t, %c1 : index
    %mirror = arith.subi %c63, %t : index
    %twice = arith.muli %t, %c2 : index
    %quad = arith.muli %t, %c4 : index
    %row = arith.muli %t, %c64 : index
    %coalesced = memref.load %a[%t] : memref<4096xf32> // global 2 8 8
    %reversed = memref.load %a[%mirror] : memref<4096xf32> // global 2 8 8
    %shifted = memref.load %a[%next] : memref<4096xf32> // global 2 10 8
    %broadcast = memref.load %a[%c0] : memref<4096xf32> // global 2 2 2
    %every_other = memref.load %a[%twice] : memref<4096xf32> // global 2 16 8
    %column = memref.load %a[%row] : memref<4096xf32> // global 2 64 8
    %wide = vector.load %a[%quad] : memref<4096xf32>, vector<4xf32> // global 2 32 32
    %pairs = vector.load %a[%row] : memref<4096xf32>, vector<8xf32> // global 4 128 64
    %byte = memref.load %bytes[%t] : memref<64xi8> // global 2 2 2
    %own = memref.alloca() : memref<f32>
    memref.store %column, %own[] : memref<f32>
    gpu.barrier
    // Odd and even threads store in different iterations, so they don't share a request.
    %parity = arith.remui %t, %c2 : index
    scf.for %k = %c0 to %c2 step %c1 {
      %is_due = arith.cmpi eq, %k, %parity : index
      scf.if %is_due {
        memref.store %column, %a[%t] : memref<4096xf32> // global 4 16 8
      }
    }
    gpu.barrier
    %old = memref.atomic_rmw addf %column, %a[%t] : (f32, memref<4096xf32>) -> f32 // global 2 8 8
    gpu.return
  }

  gpu.func @banks()
      workgroup(%square: memref<64x32xf32, #gpu.address_space<workgroup>>, %padded: memref<64x33xf32, #gpu.address_space<workgroup>>)
      kernel {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %one = arith.constant 1.0 : f32
    %ones = arith.constant dense<1.0> : vector<4xf32>
    %t = gpu.thread_id x
    %twice = arith.muli %t, %c2 : index
    %quad = arith.muli %t, %c4 : index
    %flat = memref.collapse_shape %square [[0, 1]] : memref<64x32xf32, #gpu.address_space<workgroup>> into memref<2048xf32, #gpu.address_space<workgroup>>
    memref.store %one, %flat[%t] : memref<2048xf32, #gpu.address_space<workgroup>> // workgroup 2 2 2
    memref.store %one, %flat[%twice] : memref<2048xf32, #gpu.address_space<workgroup>> // workgroup 2 4 2
    memref.store %one, %square[%t, %c0] : memref<64x32xf32, #gpu.address_space<workgroup>> // workgroup 2 64 2
    memref.store %one, %padded[%t, %c0] : memref<64x33xf32, #gpu.address_space<workgroup>> // workgroup 2 2 2
    %broadcast = memref.load %flat[%c0] : memref<2048xf32, #gpu.address_space<workgroup>> // workgroup 2 2 2
    vector.store %ones, %flat[%quad] : memref<2048xf32, #gpu.address_space<workgroup>>, vector<4xf32> // workgroup 2 8 8
    vector.store %ones, %square[%t, %c0] : memref<64x32xf32, #gpu.address_space<workgroup>>, vector<4xf32> // workgroup 2 64 8
    gpu.return
  }
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %one = arith.constant 1.0 : f32
  %zero = arith.constant 0 : i8
  %a = memref.alloc() : memref<4096xf32>
  %bytes = memref.alloc() : memref<64xi8>
  gpu.memset %a, %one : memref<4096xf32>, f32
  gpu.memset %bytes, %zero : memref<64xi8>, i8
  gpu.launch_func @kernels::@global blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1) args(%a : memref<4096xf32>, %bytes : memref<64xi8>)
  gpu.launch_func @kernels::@banks blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
  return
}
}
