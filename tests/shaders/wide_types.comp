// f64, i64, f16 and `precise`, in a struct whose narrow members share words with other threads'.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 2) in;
struct Packed { float16_t scale; int8_t parts[4]; };
layout(binding = 0) buffer Blocks { Packed blocks[]; };
layout(binding = 1) buffer Mixed { double third; int64_t cube; float lost; float sums[]; };
layout(push_constant) uniform Push { double divisor; float large; };
void main() {
  uint i = gl_LocalInvocationID.x;
  sums[i] = float(blocks[i].scale * 0.1hf) + blocks[i].parts[i + 2];
  blocks[i].parts[3 * i] = int8_t(-2);
  blocks[i].scale += 1.0hf;
  if (i == 0) {
    third /= divisor;
    cube = cube * cube * cube;
    precise float rounded = (lost + large) - large;
    lost = rounded;
  }
}
