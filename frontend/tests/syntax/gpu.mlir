!a = !gpu.mma_matrix<16x16xf16, "AOp">
!b = !gpu.mma_matrix<16x16xf16, "BOp">
!c = !gpu.mma_matrix<16x16xf16, "COp">

module attributes {gpu.container_module} {
  gpu.binary @built [#gpu.object<#nvvm.target, "code">]
  gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>] attributes {other.a} {
    gpu.func @helper(%x: f32) -> f32 {
      gpu.return %x : f32
    }
    gpu.func @kernel(%x: f32 {other.a}, %i: i32) workgroup(%shared : memref<4xf32, #gpu.address_space<workgroup>> {other.b})
        private(%own : memref<1xf32, 5>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
      %0 = gpu.thread_id x upper_bound 4
      %1 = gpu.block_id y
      %2 = gpu.global_id z
      %3 = gpu.block_dim x
      %4 = gpu.grid_dim x
      %5 = gpu.cluster_id x
      %6 = gpu.cluster_dim x
      %7 = gpu.cluster_block_id x
      %8 = gpu.cluster_dim_blocks x
      %9 = gpu.lane_id upper_bound 32
      %10 = gpu.subgroup_id : index
      %11 = gpu.subgroup_size : index
      %12 = gpu.num_subgroups : index
      %13 = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      gpu.barrier
      %14 = gpu.all_reduce add %x uniform {} : (f32) -> f32
      %15 = gpu.all_reduce %i {
      ^bb0(%l: i32, %r: i32):
        gpu.yield %l : i32
      } : (i32) -> i32
      %16 = gpu.subgroup_reduce xor %i cluster(size = 4, stride = 2) : (i32) -> i32
      %17 = gpu.subgroup_reduce maxnumf %x cluster(size = 4) : (f32) -> f32
      %18:2 = gpu.shuffle down %x, %i, %i : f32
      %19:2 = gpu.rotate %x, 1, 16 : f32
      %20 = gpu.subgroup_broadcast %x, specific_lane %i : f32
      %21 = gpu.warp_execute_on_lane_0(%9)[32] args(%x : f32) -> (f32) {
      ^bb0(%y: f32):
        gpu.yield %y : f32
      }
      gpu.printf "%d %f\n", %i, %x : i32, f32
      gpu.printf "plain"
      gpu.return
    }
  }

  func.func @host(%n: index, %x: f32, %i: i32, %u: memref<*xf32>) {
    gpu.set_default_device %i
    gpu.host_register %u : memref<*xf32>
    gpu.host_unregister %u : memref<*xf32>
    %start = gpu.wait async
    %m, %allocated = gpu.alloc async [%start] (%n) : memref<?xf32>
    %h = gpu.alloc host_shared () : memref<4xf32>
    %set = gpu.memset async [%allocated] %m, %x : memref<?xf32>, f32
    gpu.memcpy %m, %h : memref<?xf32>, memref<4xf32>
    %ran = gpu.launch_func async [%set] @kernels::@kernel clusters in (%i, %i, %i) blocks in (%i, %i, %i) threads in (%i, %i, %i) : i32
        dynamic_shared_memory_size %i args(%x : f32, %i : i32)
    gpu.launch_func <%i : i32> @built::@any blocks in (%n, %n, %n) threads in (%n, %n, %n)
    %done = gpu.launch async [%ran] clusters(%cx, %cy, %cz) in (%c0 = %n, %c1 = %n, %c2 = %n)
        blocks(%bx, %by, %bz) in (%g0 = %n, %g1 = %n, %g2 = %n) threads(%tx, %ty, %tz) in (%b0 = %n, %b1 = %n, %b2 = %n)
        dynamic_shared_memory_size %i module(@outlined) function(@entry)
        workgroup(%shared : memref<4xindex, 3>) private(%own : memref<4xindex, 5>) {
      memref.store %cx, %shared[%by] : memref<4xindex, 3>
      memref.store %c1, %own[%b2] : memref<4xindex, 5>
      gpu.terminator
    } {other.a}
    gpu.wait [%done]
    gpu.dealloc %m : memref<?xf32>
    return
  }

  func.func @matrices(%n: index, %h: f16, %m: memref<16x16xf16>) {
    %a = gpu.subgroup_mma_load_matrix %m[%n, %n] {leadDimension = 16 : index} : memref<16x16xf16> -> !a
    %b = gpu.subgroup_mma_load_matrix %m[%n, %n] {leadDimension = 16 : index, transpose} : memref<16x16xf16> -> !b
    %c = gpu.subgroup_mma_constant_matrix %h : !c
    %d = gpu.subgroup_mma_compute %a, %b, %c {a_transpose} : !a, !b -> !c
    %e = gpu.subgroup_mma_elementwise addf %c, %d : (!c, !c) -> !c
    %f = gpu.subgroup_mma_extract_thread_local %e[%n] : !c -> f16
    %g = gpu.subgroup_mma_insert_thread_local %f, %e[%n] : f16, !c -> !c
    gpu.subgroup_mma_store_matrix %g, %m[%n, %n] {leadDimension = 16 : index} : !c, memref<16x16xf16>
    return
  }

  func.func @sparse(%n: index, %i: memref<?xindex>, %v: memref<?xf64>) {
    %t = gpu.wait async
    %coo:2 = gpu.create_coo async [%t] %n, %n, %n, %i, %i, %v : memref<?xindex>, memref<?xindex>, memref<?xf64>
    %aos = gpu.create_coo_aos %n, %n, %n, %i, %v : memref<?xindex>, memref<?xf64>
    %a = gpu.create_csr %n, %n, %n, %i, %i, %v : memref<?xindex>, memref<?xindex>, memref<?xf64>
    %csc = gpu.create_csc %n, %n, %n, %i, %i, %v : memref<?xindex>, memref<?xindex>, memref<?xf64>
    %bsr = gpu.create_bsr %n, %n, %n, %n, %n, %i, %i, %v : memref<?xindex>, memref<?xindex>, memref<?xf64>
    %pruned = gpu.create_2to4_spmat {PRUNE_ONLY} %n, %n, %v : memref<?xf64>
    %x = gpu.create_dn_tensor %v, %n, %n : index, index into memref<?xf64>
    %size:3 = gpu.spmat_get_size %a
    gpu.set_csr_pointers %a, %i, %i, %v : memref<?xindex>, memref<?xindex>, memref<?xf64>
    %0 = gpu.spmv_buffer_size %a{TRANSPOSE}, %x, %x into f64
    gpu.spmv %a, %x, %x, %v : memref<?xf64> into f64
    %1:3 = gpu.spmm_buffer_size async [%t] %a, %x{CONJUGATE_TRANSPOSE}, %x : index, index into f64
    gpu.spmm %a, %x, %x, %v, %v : memref<?xf64>, memref<?xf64> into f64
    %2 = gpu.sddmm_buffer_size %x, %x, %a into f64
    gpu.sddmm %x, %x, %a, %v : memref<?xf64> into f64
    %plan = gpu.spgemm_create_descr
    %3 = gpu.spgemm_work_estimation_or_compute {COMPUTE} %a, %a, %a, %plan, %n, %v : f64 into memref<?xf64>
    gpu.spgemm_copy %a, %a, %a, %plan : f64
    gpu.spgemm_destroy_descr %plan
    gpu.destroy_dn_tensor %x
    gpu.destroy_sp_mat %a
    return
  }
}
