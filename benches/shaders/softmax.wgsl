// A workgroup keeps its row in registers, EACH vectors in a thread, so the row is read once.
@group(0) @binding(0) var<storage, read> a: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> b: array<vec4f>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let first = group.x * EACH * THREADS + thread;
  var kept: array<vec4f, EACH>;
  var own = vec4f(-3.4e38);
  for (var k = 0u; k < EACH; k++) { // unrolled
    kept[k] = a[first + k * THREADS];
    own = max(own, kept[k]);
  }
  let largest = workgroup_max(own, thread);
  own = vec4f();
  for (var k = 0u; k < EACH; k++) { // unrolled
    kept[k] = exp(kept[k] - largest);
    own += kept[k];
  }
  let sum = workgroup_sum(own, thread);
  for (var k = 0u; k < EACH; k++) { // unrolled
    b[first + k * THREADS] = kept[k] / sum;
  }
}
