// The integer instructions that take more than one op.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { int data[]; };
const uint SQUARES[20] = uint[](0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225, 256, 289, 324, 361);

uint hash = 0;
void add(uint x) { hash = hash * 31 + x; }
void add(uvec2 x) { add(x.x); add(x.y); }

void main() {
  uint id = gl_GlobalInvocationID.x, u = id * id * 0x9E3779B9u, high, low;
  int x = int(u), count = int(id % 3 * 16), offset = (32 - count) * int(id % 5) / 4;
  add(bitfieldExtract(u, offset, count));
  add(bitfieldExtract(x, offset, count));
  add(bitfieldInsert(u, ~u * 3, offset, count));
  add(bitfieldReverse(u));
  add(uvec2(findLSB(u), findMSB(u)));
  add(uvec2(findMSB(x), bitCount(x)));
  add(uvec2(sign(x), clamp(x, -5, 1 << 29)));
  add(uaddCarry(u, 0x80000000u, high)); add(high);
  add(usubBorrow(u, 0x80000000u, high)); add(high);
  umulExtended(u, u, high, low); add(uvec2(high, low));
  int signed_high, signed_low;
  imulExtended(x, -77, signed_high, signed_low); add(uvec2(signed_high, signed_low));
  add(unpackUint2x32(packUint2x32(uvec2(u, id)) * 1000003 >> id));
  add(packUnorm4x8(unpackUnorm4x8(u).yzwx));
  add(packSnorm4x8(unpackSnorm4x8(u).yzwx));
  add(packUnorm2x16(unpackUnorm2x16(u).yx));
  add(packSnorm2x16(unpackSnorm2x16(u).yx));
  add(packHalf2x16(unpackHalf2x16(u & 0xbfffbfffu | 0x04000400u).yx));
  uvec4 lanes = uvec4(1, 2, 3, 4);
  lanes[id % 4] = SQUARES[id % 20];
  add((lanes.wzyx + 1)[id / 4 % 4]);
  data[id] = int(hash);
}
