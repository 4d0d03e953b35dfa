// The float functions that are formulas. Each thread gives a weighted sum, in thousandths.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { int data[]; };

float sum = 0, weight = 1;
void add(float x) { sum += weight * x; weight += 0.125; }
void add(vec3 x) { add(x.x); add(x.y); add(x.z); }

void main() {
  uint id = gl_GlobalInvocationID.x;
  float x = float(id) * 0.173 - 2.6, whole;
  vec3 v = vec3(x, 0.5, 1 - x), n = normalize(vec3(0.3, x, 1));
  int exponent;
  add(vec3(sign(x), fract(x), mod(x, 0.7)));
  add(vec3(step(0.2, x), smoothstep(-1, 2, x), mix(3, x, 0.3)));
  add(vec3(radians(x), degrees(x) / 100, atan(x, -1.5)));
  add(vec3(modf(x, whole), frexp(x, exponent), ldexp(x, int(id % 5) - 3)));
  add(vec3(whole, exponent, pow(abs(x), 1.3)));
  add(vec3(length(v), distance(v, n), fma(x, x, 1)));
  add(cross(v, n)); add(reflect(v, n)); add(refract(normalize(v), n, 1.2)); add(faceforward(n, v, n));
  mat2x3 tall = outerProduct(v, n.xy) + mat2x3(1, 2, 3, 4, 5, 6) / 8;
  mat3 square = tall * transpose(tall) / 16 + mat3(1, 0.5, 0, 0, 2, 0.25, 0, 0, 1);
  add(tall * v.xy); add(vec3(v * tall, determinant(square))); add(inverse(square) * n);
  add((inverse(mat4(square)) * vec4(v, 1)).xyz);
  data[id] = int(sum * 1000);
}
