#version 450
// Workgroup memory, barriers and atomics.
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { int data[]; };
shared int partial[16];
shared int least;
shared uint total;

void main() {
  uint lane = gl_LocalInvocationIndex, id = gl_GlobalInvocationID.x;
  if (lane == 0) { least = 1000; total = 0; }
  partial[lane] = data[id] - 30;
  barrier();
  atomicMin(least, partial[lane]);
  atomicAdd(total, lane);
  for (uint step = 1; step < 16; step <<= 1) {
    int left = lane >= step ? partial[lane - step] : 0;
    barrier();
    partial[lane] += left;
    barrier();
  }
  data[id] = partial[lane] * 1000 + least + int(total);
}
