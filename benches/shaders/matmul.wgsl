// c += a b, with TALL rows of WIDE vectors of c in each thread's registers. A matmul_*.wgsl says how the operands are
// reached; there, `j` and `k` count vectors. Past an edge, loads repeat the last row or column and nothing is stored.
const J = (COLUMNS + 3u) / 4u;
const K = (DEPTH + 3u) / 4u;

// In the program's order.
fn accumulate(sum: vec4f, row: vec4f, square: mat4x4f) -> vec4f {
  return sum + row.x * square[0] + row.y * square[1] + row.z * square[2] + row.w * square[3];
}

@compute @workgroup_size(X, Y)
fn blocks(@builtin(global_invocation_id) id: vec3u) {
  let i = id.y * TALL;
  let j = id.x * WIDE;
  var sums: array<array<vec4f, WIDE>, TALL>;
  for (var r = 0u; r < TALL; r++) { // unrolled
    for (var v = 0u; v < WIDE; v++) { // unrolled
      sums[r][v] = load_c(min(i + r, ROWS - 1u), min(j + v, J - 1u));
    }
  }
  for (var k = 0u; k < K; k++) {
    var squares: array<mat4x4f, WIDE>;
    for (var v = 0u; v < WIDE; v++) { // unrolled
      squares[v] = load_b(k, min(j + v, J - 1u));
    }
    for (var r = 0u; r < TALL; r++) { // unrolled
      let row = load_a(min(i + r, ROWS - 1u), k);
      for (var v = 0u; v < WIDE; v++) { // unrolled
        sums[r][v] = accumulate(sums[r][v], row, squares[v]);
      }
    }
  }
  for (var r = 0u; r < TALL; r++) { // unrolled
    for (var v = 0u; v < WIDE; v++) { // unrolled
      if (i + r < ROWS && j + v < J) { store_c(i + r, j + v, sums[r][v]); }
    }
  }
}

// 16 steps of the depth at a time.
var<workgroup> tile_a: array<array<vec4f, 4>, Y * TALL>;
var<workgroup> tile_b: array<array<vec4f, X * WIDE>, 16>;

// A thread's rows are Y apart and its vectors X apart, so that neighbours use neighbouring banks.
@compute @workgroup_size(X, Y)
fn tiles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
  let i = group.y * Y * TALL;
  let j = group.x * X * WIDE;
  var sums: array<array<vec4f, WIDE>, TALL>;
  for (var r = 0u; r < TALL; r++) { // unrolled
    for (var v = 0u; v < WIDE; v++) { // unrolled
      sums[r][v] = load_c(min(i + r * Y + thread.y, ROWS - 1u), min(j + v * X + thread.x, J - 1u));
    }
  }
  for (var first = 0u; first < K; first += 4u) {
    for (var at = thread.y * X + thread.x; at < 4u * Y * TALL; at += X * Y) {
      tile_a[at / 4u][at % 4u] = load_a(min(i + at / 4u, ROWS - 1u), min(first + at % 4u, K - 1u));
    }
    for (var at = thread.y * X + thread.x; at < 4u * X * WIDE; at += X * Y) {
      let k = at / (X * WIDE);
      let v = at % (X * WIDE);
      let square = load_b(min(first + k, K - 1u), min(j + v, J - 1u));
      for (var u = 0u; u < 4u; u++) { // unrolled
        tile_b[4u * k + u][v] = square[u];
      }
    }
    workgroupBarrier();
    for (var k = 0u; k < min(4u, K - first); k++) {
      var squares: array<mat4x4f, WIDE>;
      for (var v = 0u; v < WIDE; v++) { // unrolled
        for (var u = 0u; u < 4u; u++) { // unrolled
          squares[v][u] = tile_b[4u * k + u][v * X + thread.x];
        }
      }
      for (var r = 0u; r < TALL; r++) { // unrolled
        let row = tile_a[r * Y + thread.y][k];
        for (var v = 0u; v < WIDE; v++) { // unrolled
          sums[r][v] = accumulate(sums[r][v], row, squares[v]);
        }
      }
    }
    workgroupBarrier();
  }
  for (var r = 0u; r < TALL; r++) { // unrolled
    for (var v = 0u; v < WIDE; v++) { // unrolled
      let at = vec2u(j + v * X + thread.x, i + r * Y + thread.y);
      if (at.y < ROWS && at.x < J) { store_c(at.y, at.x, sums[r][v]); }
    }
  }
}
