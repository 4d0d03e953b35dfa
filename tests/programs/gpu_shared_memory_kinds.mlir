// Dynamic shared memory seen as two types, a workgroup global, a constant table in the module, and a kernel with two launches.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    memref.global "private" constant @table : memref<2x2xi32> = dense<[[4, 8], [15, 16]]>
    memref.global "private" @first : memref<i32, #gpu.address_space<workgroup>> = uninitialized
    gpu.func @mix(%in: memref<?xi32>, %out: memref<?xi32>) kernel {
      %c0 = arith.constant 0 : index
      %c31 = arith.constant 31 : index
      %c128 = arith.constant 128 : index
      %t = gpu.thread_id x
      %g = gpu.global_id x
      %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      %ints = memref.view %bytes[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<32xi32, #gpu.address_space<workgroup>>
      %floats = memref.view %bytes[%c128][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<32xf32, #gpu.address_space<workgroup>>
      %x = memref.load %in[%g] : memref<?xi32>
      memref.store %x, %ints[%t] : memref<32xi32, #gpu.address_space<workgroup>>
      %t_i32 = arith.index_cast %t : index to i32
      %t_f32 = arith.sitofp %t_i32 : i32 to f32
      %twice = arith.addf %t_f32, %t_f32 : f32
      memref.store %twice, %floats[%t] : memref<32xf32, #gpu.address_space<workgroup>>
      %is_first = arith.cmpi eq, %t, %c0 : index
      scf.if %is_first {
        %b = gpu.block_id x
        %blocks = gpu.grid_dim x
        %threads = gpu.block_dim x
        %facts = affine.apply affine_map<(b, n, t) -> (b * 1000 + n * 100000 + t * 10000000)>(%b, %blocks, %threads)
        %facts_i32 = arith.index_cast %facts : index to i32
        %cell = memref.get_global @first : memref<i32, #gpu.address_space<workgroup>>
        memref.store %facts_i32, %cell[] : memref<i32, #gpu.address_space<workgroup>>
      }
      gpu.barrier
      %mirror = arith.subi %c31, %t : index
      %reversed = memref.load %ints[%mirror] : memref<32xi32, #gpu.address_space<workgroup>>
      %next = affine.apply affine_map<(t) -> ((t + 1) mod 32)>(%t)
      %rotated = memref.load %floats[%next] : memref<32xf32, #gpu.address_space<workgroup>>
      %rotated_i32 = arith.fptosi %rotated : f32 to i32
      %table = memref.get_global @table : memref<2x2xi32>
      %entry = affine.load %table[symbol(%t) floordiv 2 mod 2, symbol(%t) mod 2] : memref<2x2xi32>
      %cell = memref.get_global @first : memref<i32, #gpu.address_space<workgroup>>
      %facts = memref.load %cell[] : memref<i32, #gpu.address_space<workgroup>>
      %0 = arith.addi %reversed, %rotated_i32 : i32
      %1 = arith.addi %0, %entry : i32
      %2 = arith.addi %1, %facts : i32
      memref.store %2, %out[%g] : memref<?xi32>
      gpu.return
    }
  }

  func.func @main() {
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c5 = arith.constant 5 : index
    %c7 = arith.constant 7 : index
    %c32 = arith.constant 32 : index
    %c96 = arith.constant 96 : index
    %c256_i32 = arith.constant 256 : i32
    %c512_i32 = arith.constant 512 : i32
    %in = memref.alloc(%c96) : memref<?xi32>
    func.call @fill(%in, %c7) : (memref<?xi32>, index) -> ()
    %out = memref.alloc(%c96) : memref<?xi32>
    func.call @fill(%out, %c5) : (memref<?xi32>, index) -> ()
    gpu.launch_func @kernels::@mix blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1) dynamic_shared_memory_size %c256_i32 args(%in : memref<?xi32>, %out : memref<?xi32>)
    gpu.launch_func @kernels::@mix blocks in (%c3, %c1, %c1) threads in (%c32, %c1, %c1) dynamic_shared_memory_size %c512_i32 args(%in : memref<?xi32>, %out : memref<?xi32>)
    func.call @print_hash(%out) : (memref<?xi32>) -> ()
    return
  }

  // m[p] = (p * seed + 3) mod 23 - 9
  func.func private @fill(%m: memref<?xi32>, %seed: index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = memref.dim %m, %c0 : memref<?xi32>
    scf.for %p = %c0 to %n step %c1 {
      %v = affine.apply affine_map<(p)[seed] -> ((p * seed + 3) mod 23 - 9)>(%p)[%seed]
      %w = arith.index_cast %v : index to i32
      memref.store %w, %m[%p] : memref<?xi32>
    }
    return
  }

  // Prints h, where h = h * 31 + element, wrapping.
  func.func private @print_hash(%m: memref<?xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %k = arith.constant 31 : i32
    %n = memref.dim %m, %c0 : memref<?xi32>
    %h = scf.for %p = %c0 to %n step %c1 iter_args(%before = %zero) -> (i32) {
      %v = memref.load %m[%p] : memref<?xi32>
      %scaled = arith.muli %before, %k : i32
      %after = arith.addi %scaled, %v : i32
      scf.yield %after : i32
    }
    vector.print %h : i32
    return
  }
}
