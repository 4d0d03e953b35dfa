#version 450
// It computes nothing of use: it only holds instructions, decorations and storage classes that the other shaders lack.
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_clustered : enable
#extension GL_KHR_shader_subgroup_quad : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_shader_subgroup_vote : enable
#extension GL_KHR_memory_scope_semantics : enable
#extension GL_EXT_control_flow_attributes : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
layout(local_size_x_id = 0, local_size_y = 2) in;
layout(constant_id = 1) const uint COUNT = 8;
layout(constant_id = 2) const bool FLAG = true;

struct Item { vec4 parts; mat4 transform; uint keys[3]; };
layout(binding = 0) readonly buffer Items { Item items[]; };
layout(binding = 1) coherent restrict writeonly buffer Results { float results[]; };
layout(binding = 2) uniform Settings { layout(row_major) mat3 turn; };
layout(binding = 3) buffer Counters { uint words[]; } counters[2];
layout(push_constant) uniform Scalars { double real; int64_t whole; };
shared float tile[16];

void main() {
  uint id = gl_GlobalInvocationID.x, carry, high, low;
  Item item = items[id];
  float integral;
  int exponent;
  precise float x = item.parts.x * item.parts.y + modf(item.parts.z, integral) + frexp(item.parts.w, exponent);
  x += ldexp(x, exponent) + atan(x, integral) + smoothstep(0.0, 1.0, x) + determinant(inverse(item.transform));
  x += uaddCarry(id, COUNT, carry) + carry + mod(x, 2.0) + (turn * item.parts.xyz).x;
  umulExtended(id, id, high, low);
  x += high + float(real) + float(whole >> 3) + float(float16_t(x) * 2.0hf);

  [[unroll]] for (int round = 0; round < 4; round++) {
    x += subgroupInclusiveAdd(x) + subgroupClusteredMax(x, 4) + subgroupShuffleXor(x, 1);
  }
  if (subgroupElect() || subgroupAny(FLAG)) {
    x += subgroupBallotBitCount(subgroupBallot(x > 0)) + subgroupBroadcastFirst(x) + gl_SubgroupEqMask.x;
    x += subgroupQuadSwapHorizontal(x) + subgroupQuadBroadcast(x, 1);
  }
  x += float(subgroupBallotBitExtract(gl_SubgroupLtMask, 2)) + float(subgroupInverseBallot(uvec4(1)));

  tile[id] = x;
  groupMemoryBarrier();
  barrier();
  atomicCompSwap(counters[1].words[0], 1, 2);
  atomicStore(counters[0].words[1], atomicLoad(counters[0].words[2], gl_ScopeWorkgroup, 0, 0), gl_ScopeWorkgroup, 0, 0);
  results[id] = tile[0] + mix(x, 1.0, isnan(x)) + unpackUnorm4x8(id).x + gl_NumWorkGroups.x + gl_WorkGroupSize.x;
}
