// a has ROWS by COLUMNS elements.
@group(0) @binding(0) var<storage, read> a: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> b: array<vec4f>;

// Each thread turns SIDE by SIDE squares of 4 by 4 over in registers.
@compute @workgroup_size(X, Y)
fn blocks(@builtin(global_invocation_id) id: vec3u) {
  for (var r = 0u; r < SIDE; r++) { // unrolled
    for (var c = 0u; c < SIDE; c++) { // unrolled
      let i = id.y * SIDE + r;
      let j = id.x * SIDE + c;
      let at = i * COLUMNS + j;
      let turned = transpose(mat4x4f(a[at], a[at + COLUMNS / 4u], a[at + COLUMNS / 2u], a[at + COLUMNS / 4u * 3u]));
      for (var k = 0u; k < 4u; k++) { // unrolled
        b[(4u * j + k) * (ROWS / 4u) + i] = turned[k];
      }
    }
  }
}

// The odd pitch spreads a column over all banks.
var<workgroup> tile: array<array<f32, 33>, 32>;

@compute @workgroup_size(8, 32)
fn tiles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
  let loaded = a[(group.y * 32u + thread.y) * (COLUMNS / 4u) + group.x * 8u + thread.x];
  for (var k = 0u; k < 4u; k++) { // unrolled
    tile[thread.y][4u * thread.x + k] = loaded[k];
  }
  workgroupBarrier();
  var turned: vec4f;
  for (var k = 0u; k < 4u; k++) { // unrolled
    turned[k] = tile[4u * thread.x + k][thread.y];
  }
  b[(group.x * 32u + thread.y) * (ROWS / 4u) + group.y * 8u + thread.x] = turned;
}
