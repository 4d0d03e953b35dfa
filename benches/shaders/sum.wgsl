// Each thread adds EACH vectors, four to an iteration. A workgroup leaves one sum: a row's, or a part of the whole.
@group(0) @binding(0) var<storage, read> x: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  var own = vec4f();
  for (var k = 0u; k < EACH; k += 4u) {
    let at = (group.x * EACH + k) * THREADS + thread;
    own += (x[at] + x[at + THREADS]) + (x[at + 2u * THREADS] + x[at + 3u * THREADS]);
  }
  let sum = workgroup_sum(own, thread);
  if (thread == 0u) {
    sums[group.x] = sum;
  }
}
