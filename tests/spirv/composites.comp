#version 450
// Structs, matrices, constant tables, specialization constants, and integers of both signs.
layout(local_size_x = 16) in;
layout(constant_id = 3) const int BIAS = -5;
const int TWICE = BIAS * 2;
layout(binding = 0) buffer Data { int data[]; };

struct Particle { vec3 position; int charge[2]; };
const Particle ORIGIN = Particle(vec3(1, 2, 3), int[2](4, -4));
const int PRIMES[5] = int[5](2, 3, 5, 7, 11);
int calls = 2;

Particle moved(Particle p, float by) { calls++; p.position.zx += vec2(by, -by); return p; }

void main() {
  uint id = gl_GlobalInvocationID.x;
  int x = data[id] - 20;
  Particle p = moved(ORIGIN, float(x));
  mat3 turn = mat3(0, 1, 0, -1, 0, 0, 0, 0, 2);
  vec3 v = transpose(turn) * (turn * 2.0) * p.position;
  ivec3 whole = ivec3(clamp(trunc(v), vec3(-50), vec3(50)));
  int bits = bitfieldExtract(x, 1, 4) + findMSB(x) + bitCount(uint(x)) + (x >> 2) + int(uint(x) >> 28);
  bool odd = any(equal(whole & 1, ivec3(1)));
  data[id] = whole.x + whole.y * 3 + whole.z * 7 + PRIMES[id % 5] * p.charge[id & 1] + TWICE + calls + bits * 100
      + (odd ? abs(x) : min(x, 3)) + int(dot(v, v)) + data.length() + x / 3 + int(gl_WorkGroupSize.x);
}
