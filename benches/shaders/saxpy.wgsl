// Each thread takes EACH vectors, THREADS apart.
@group(0) @binding(0) var<storage, read> x: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> y: array<vec4f>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  for (var k = 0u; k < EACH; k++) { // unrolled
    let at = (group.x * EACH + k) * THREADS + thread;
    y[at] += 0.25 * x[at];
  }
}
