// Each thread takes TALL rows of WIDE vectors through DEEP planes, and keeps two planes of them in registers.
// The last blocks overlap those before, and write the same values.
@group(0) @binding(0) var<storage, read> a: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> b: array<vec4f>;

const PITCH = COLUMNS / 4u;
const PLANE = ROWS * PITCH;

@compute @workgroup_size(X, Y)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let j = id.x * WIDE;
  var corner = min(id.z * DEEP, PLANES - 2u - DEEP) * PLANE + (1u + min(id.y * TALL, ROWS - 2u - TALL)) * PITCH + j;
  var front: array<array<vec4f, WIDE>, TALL>;
  var back: array<array<vec4f, WIDE>, TALL>;
  for (var r = 0u; r < TALL; r++) { // unrolled
    for (var c = 0u; c < WIDE; c++) { // unrolled
      front[r][c] = a[corner + r * PITCH + c];
      back[r][c] = a[corner + PLANE + r * PITCH + c];
    }
  }
  for (var h = 0u; h < DEEP; h++) {
    corner += PLANE;
    let here = back;
    for (var r = 0u; r < TALL; r++) { // unrolled
      for (var c = 0u; c < WIDE; c++) { // unrolled
        let at = corner + r * PITCH + c;
        back[r][c] = a[at + PLANE];
        var north = here[max(r, 1u) - 1u][c];
        var south = here[min(r + 1u, TALL - 1u)][c];
        var west = here[r][max(c, 1u) - 1u].w;
        var east = here[r][min(c + 1u, WIDE - 1u)].x;
        if (r == 0u) { north = a[at - PITCH]; }
        if (r == TALL - 1u) { south = a[at + PITCH]; }
        if (c == 0u) { west = a[at - 1u].w; }
        if (c == WIDE - 1u) { east = a[at + 1u].x; }
        let centre = here[r][c];
        let horizontal = vec4f(west, centre.xyz) + vec4f(centre.yzw, east);
        var laplacian = (front[r][c] + back[r][c]) + (north + south) + horizontal - 6.0 * centre;
        // The border keeps what it holds.
        if (c == 0u && j == 0u) { laplacian.x = b[at].x; }
        if (c == WIDE - 1u && j == PITCH - WIDE) { laplacian.w = b[at].w; }
        b[at] = laplacian;
      }
    }
    front = here;
  }
}
