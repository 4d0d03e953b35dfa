// Measures the device's bandwidth. Each thread takes EACH vectors, THREADS apart.
@group(0) @binding(0) var<storage, read> a: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> b: array<vec4f>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  for (var k = 0u; k < EACH; k++) { // unrolled
    let at = (group.x * EACH + k) * THREADS + thread;
    b[at] = a[at];
  }
}
