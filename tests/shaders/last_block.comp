// The block that finishes last sums what the others left, which takes a fence. The grid is over the
// limit of one dispatch. It also has an image atomic, a compare-exchange, and matrices in std140.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) coherent buffer Tally { uint finished; uint total; uint owner; uint parts[2]; };
layout(binding = 1, r32ui) uniform uimage2D counts;
layout(binding = 2, std140) uniform Matrices { mat2 by_columns; layout(row_major) mat2 by_rows; };
void main() {
  uint block = gl_WorkGroupID.x, last = gl_NumWorkGroups.x - 1;
  if (block == 0 || block == last) parts[block / last] = block + uint(by_columns[0][1] + by_rows[0][1]);
  imageAtomicAdd(counts, ivec2(block / 65536, 0), 1u);
  memoryBarrierBuffer();
  if (atomicAdd(finished, 1) == last) {
    memoryBarrierBuffer();
    total = parts[0] + parts[1] + atomicCompSwap(owner, 5, 6) + atomicCompSwap(owner, 5, 7);
  }
}
