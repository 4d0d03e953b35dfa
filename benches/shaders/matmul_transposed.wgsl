// For matmul.wgsl: every row is whole vectors, and b is stored transposed.
@group(0) @binding(0) var<storage, read> a: array<vec4f>;
@group(0) @binding(1) var<storage, read> b: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> c: array<vec4f>;

fn load_a(i: u32, k: u32) -> vec4f { return a[i * K + k]; }
fn load_c(i: u32, j: u32) -> vec4f { return c[i * J + j]; }
fn store_c(i: u32, j: u32, value: vec4f) { c[i * J + j] = value; }

fn load_b(k: u32, j: u32) -> mat4x4f {
  let at = 4u * j * K + k;
  return transpose(mat4x4f(b[at], b[at + K], b[at + 2u * K], b[at + 3u * K]));
}
