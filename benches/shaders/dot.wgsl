// Each thread multiplies EACH pairs of vectors, four to an iteration. A workgroup leaves one part of the sum.
@group(0) @binding(0) var<storage, read> x: array<vec4f>;
@group(0) @binding(1) var<storage, read> y: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> sums: array<f32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  var own = vec4f();
  for (var k = 0u; k < EACH; k += 4u) {
    for (var u = 0u; u < 4u; u++) { // unrolled
      let at = (group.x * EACH + k + u) * THREADS + thread;
      own += x[at] * y[at];
    }
  }
  let sum = workgroup_sum(own, thread);
  if (thread == 0u) {
    sums[group.x] = sum;
  }
}
