// The matrix product as it is first written: not tuned, but with its sum in a register.
@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.y >= ROWS || id.x >= COLUMNS) { return; }
  var sum = c[id.y * COLUMNS + id.x];
  for (var k = 0u; k < DEPTH; k++) {
    sum += a[id.y * DEPTH + k] * b[k * COLUMNS + id.x];
  }
  c[id.y * COLUMNS + id.x] = sum;
}
