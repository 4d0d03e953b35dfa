// For matmul.wgsl: rows have any length, so `pad_a` and `pad_b` first copy the operands into whole vectors.
@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;
@group(0) @binding(3) var<storage, read_write> padded_a: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> padded_b: array<vec4f>;

@compute @workgroup_size(64)
fn pad_a(@builtin(global_invocation_id) id: vec3u) {
  var value = vec4f();
  for (var u = 0u; u < 4u; u++) { // unrolled
    if (4u * id.x + u < DEPTH) { value[u] = a[id.y * DEPTH + 4u * id.x + u]; }
  }
  if (id.x < K) { padded_a[id.y * K + id.x] = value; }
}

@compute @workgroup_size(64)
fn pad_b(@builtin(global_invocation_id) id: vec3u) {
  var value = vec4f();
  for (var u = 0u; u < 4u; u++) { // unrolled
    if (id.y < DEPTH && 4u * id.x + u < COLUMNS) { value[u] = b[id.y * COLUMNS + 4u * id.x + u]; }
  }
  if (id.x < J) { padded_b[id.y * J + id.x] = value; }
}

fn load_a(i: u32, k: u32) -> vec4f { return padded_a[i * K + k]; }

fn load_b(k: u32, j: u32) -> mat4x4f {
  let at = 4u * k * J + j;
  return mat4x4f(padded_b[at], padded_b[at + J], padded_b[at + 2u * J], padded_b[at + 3u * J]);
}

fn load_c(i: u32, j: u32) -> vec4f {
  let at = i * COLUMNS + min(4u * j + vec4u(0u, 1u, 2u, 3u), vec4u(COLUMNS - 1u));
  return vec4f(c[at.x], c[at.y], c[at.z], c[at.w]);
}

fn store_c(i: u32, j: u32, value: vec4f) {
  for (var u = 0u; u < 4u; u++) { // unrolled
    if (4u * j + u < COLUMNS) { c[i * COLUMNS + 4u * j + u] = value[u]; }
  }
}
