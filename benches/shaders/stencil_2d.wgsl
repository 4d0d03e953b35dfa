// Each thread takes TALL rows of WIDE vectors. The last blocks overlap those before, and write the same values.
@group(0) @binding(0) var<storage, read> a: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> b: array<vec4f>;

const PITCH = COLUMNS / 4u;

@compute @workgroup_size(X, Y)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let j = id.x * WIDE;
  let corner = min(id.y * TALL, ROWS - 2u - TALL) * PITCH + j;
  var north: array<vec4f, WIDE>;
  var here: array<vec4f, WIDE>;
  for (var c = 0u; c < WIDE; c++) { // unrolled
    north[c] = a[corner + c];
    here[c] = a[corner + PITCH + c];
  }
  for (var r = 0u; r < TALL; r++) { // unrolled
    let at = corner + (r + 1u) * PITCH;
    var west = a[at - 1u].w;
    for (var c = 0u; c < WIDE; c++) { // unrolled
      let south = a[at + PITCH + c];
      var east = here[min(c + 1u, WIDE - 1u)].x;
      if (c == WIDE - 1u) { east = a[at + WIDE].x; }
      var mean = 0.25 * ((north[c] + south) + (vec4f(west, here[c].xyz) + vec4f(here[c].yzw, east)));
      // The border keeps what it holds.
      if (c == 0u && j == 0u) { mean.x = b[at].x; }
      if (c == WIDE - 1u && j == PITCH - WIDE) { mean.w = b[at + c].w; }
      b[at + c] = mean;
      west = here[c].w;
      north[c] = here[c];
      here[c] = south;
    }
  }
}
