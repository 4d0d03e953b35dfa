// A thread of `slices` sums TALL rows of four columns, and `main` adds the slices up.
@group(0) @binding(0) var<storage, read> a: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> sums: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> parts: array<vec4f>;

const PITCH = COLUMNS / 4u;

@compute @workgroup_size(THREADS)
fn slices(@builtin(global_invocation_id) id: vec3u) {
  var own = vec4f();
  for (var i = 0u; i < TALL; i += 4u) {
    let at = (id.y * TALL + i) * PITCH + id.x;
    own += (a[at] + a[at + PITCH]) + (a[at + 2u * PITCH] + a[at + 3u * PITCH]);
  }
  parts[id.y * PITCH + id.x] = own;
}

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var own = vec4f();
  for (var slice = 0u; slice < ROWS / TALL; slice++) {
    own += parts[slice * PITCH + id.x];
  }
  sums[id.x] = own;
}
