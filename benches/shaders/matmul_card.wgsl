// For a card, after matmul_aligned.wgsl: c += a b in tiles of 128 by 128, with 8 by 8 sums in each thread. The next
// 16 steps of the depth are loaded while these are worked on. `j` and `k` count vectors.
const J = COLUMNS / 4u;
const K = DEPTH / 4u;

// Both have a row for each step. The rows of `tile_a` are padded, since it is written down its columns.
var<workgroup> tile_a: array<array<vec4f, 33>, 16>;
var<workgroup> tile_b: array<array<vec4f, 32>, 16>;

// The first 128 threads each load four rows by four steps of a, and the others four steps by four columns of b.
fn fetch(corner: vec2u, id: u32, first: u32) -> mat4x4f {
  if (id >= 128u) {
    return load_b(min(first + id / 32u % 4u, K - 1u), min(corner.x + id % 32u, J - 1u));
  }
  let i = min(corner.y + id / 4u * 4u, ROWS - 4u);
  let k = min(first + id % 4u, K - 1u);
  return mat4x4f(load_a(i, k), load_a(i + 1u, k), load_a(i + 2u, k), load_a(i + 3u, k));
}

@compute @workgroup_size(16, 16)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
  let id = thread.y * 16u + thread.x;
  let corner = vec2u(group.x * 32u, group.y * 128u);
  var sums: array<array<vec4f, 2>, 8>;
  var ahead = fetch(corner, id, 0u);
  for (var first = 0u; first < K; first += 4u) {
    workgroupBarrier();
    let turned = transpose(ahead);
    if (id < 128u) {
      for (var u = 0u; u < 4u; u++) { // unrolled
        tile_a[id % 4u * 4u + u][id / 4u] = turned[u];
      }
    } else {
      for (var u = 0u; u < 4u; u++) { // unrolled
        tile_b[id / 32u % 4u * 4u + u][id % 32u] = ahead[u];
      }
    }
    workgroupBarrier();
    ahead = fetch(corner, id, first + 4u);
    for (var k = 0u; k < min(4u, K - first); k++) {
      for (var u = 0u; u < 4u; u++) { // unrolled
        let rows = array(tile_a[4u * k + u][thread.y], tile_a[4u * k + u][thread.y + 16u]);
        let columns = array(tile_b[4u * k + u][thread.x], tile_b[4u * k + u][thread.x + 16u]);
        for (var r = 0u; r < 8u; r++) { // unrolled
          for (var v = 0u; v < 2u; v++) { // unrolled
            sums[r][v] += rows[r / 4u][r % 4u] * columns[v];
          }
        }
      }
    }
  }
  for (var r = 0u; r < 8u; r++) { // unrolled
    for (var v = 0u; v < 2u; v++) { // unrolled
      let at = corner + vec2u(v * 16u + thread.x, r / 4u * 64u + thread.y * 4u + r % 4u);
      if (at.y < ROWS && at.x < J) { store_c(at.y, at.x, load_c(at.y, at.x) + sums[r][v]); }
    }
  }
}
