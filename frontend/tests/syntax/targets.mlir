module attributes {
  dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<index, 32 : i32>, "dlti.endianness" = "little", i64 = dense<64> : vector<2xi64>>,
  dlti.map = #dlti.map<"type" = i32, i32 = #dlti.map<#dlti.dl_entry<"bits", 32>>>,
  dlti.target_system_spec = #dlti.target_system_spec<"GPU" = #dlti.target_device_spec<"max_vector_op_width" = 64 : ui32>>,
  spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.5, [Shader, Float64, StorageUniform16], [SPV_KHR_8bit_storage]>, api=Vulkan, AMD:DiscreteGPU:12,
    #spirv.resource_limits<subgroup_size = 64, min_subgroup_size = 4, max_compute_workgroup_size = [256 : i32, 128 : i32, 32 : i32]>>
} {
  func.func private @kernel() attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 4, 1], subgroup_size = 32>}
}
