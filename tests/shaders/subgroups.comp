// Works out each subgroup operation again through workgroup memory, with some lanes inactive. It
// holds for subgroups of any size. Each thread gives a bit for each operation that disagrees.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer Results { uint wrong; uint checked; };
shared int values[64];

uint faults = 0;
void expect(uint bit, bool holds) { faults |= uint(!holds) << bit; }
bool takes_part(int value) { return value % 3 != 0; }

void main() {
  uint lane = gl_SubgroupInvocationID, start = gl_SubgroupID * gl_SubgroupSize;
  int mine = int(gl_LocalInvocationID.y * 37 + gl_LocalInvocationID.x * 11) % 23;
  values[start + lane] = mine;
  subgroupBarrier();
  expect(0, subgroupShuffleXor(mine, 3) == values[start + (lane ^ 3)]);
  expect(1, subgroupQuadSwapVertical(mine) == values[start + (lane ^ 2)]);
  int above = subgroupShuffleUp(mine, 1);
  expect(2, lane == 0 || above == values[start + lane - 1]);
  expect(3, subgroupInverseBallot(gl_SubgroupEqMask) && subgroupBallotBitCount(gl_SubgroupGtMask) == gl_SubgroupSize - lane - 1);

  int sum = 0, before = 0, least_before = 0x7fffffff, cluster = 0;
  uint count_before = 0, first = 99, last = 0;
  for (uint other = 0; other < gl_SubgroupSize; other++) {
    int theirs = values[start + other];
    if (!takes_part(theirs)) continue;
    sum += theirs;
    first = min(first, other);
    last = other;
    if (other < lane) { before += theirs; least_before = min(least_before, theirs); count_before++; }
    if (other / 4 == lane / 4) cluster += theirs;
  }
  if (takes_part(mine)) {
    uvec4 ballot = subgroupBallot(true);
    expect(4, subgroupAdd(mine) == sum);
    expect(5, subgroupInclusiveAdd(float(mine)) == float(before + mine));
    expect(6, subgroupExclusiveMin(mine) == least_before);
    expect(7, subgroupClusteredAdd(mine, 4) == cluster);
    expect(8, subgroupBallotExclusiveBitCount(ballot) == count_before);
    expect(9, subgroupBallotFindLSB(ballot) == first);
    expect(10, subgroupBallotFindMSB(ballot) == last);
    expect(11, subgroupElect() == (lane == first));
    expect(12, subgroupAllEqual(mine % 3 == 0));
    expect(13, subgroupAny(lane == last));
  }
  // The lanes that break out together are those with one value.
  uint alike = 0;
  for (uint other = 0; other < gl_SubgroupSize; other++) alike += uint(values[start + other] % 4 == mine % 4);
  while (true) {
    if (subgroupBroadcastFirst(mine % 4) == mine % 4) {
      expect(14, subgroupAdd(1u) == alike);
      break;
    }
  }
  atomicOr(wrong, faults);
  atomicAdd(checked, 1);
}
