// `Element`, `THREADS`, `EACH` and `total` are declared before this text. It leaves one partial sum per workgroup.
@group(0) @binding(0) var<storage, read> x: array<Element>;
@group(0) @binding(1) var<storage, read_write> partial: array<f32>;

var<workgroup> lane: array<f32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  var own = Element();
  for (var k = 0u; k < EACH; k++) {
    own += x[(group.x * EACH + k) * THREADS + thread];
  }
  lane[thread] = total(own);
  workgroupBarrier();
  if (thread == 0u) {
    var sum = 0.0;
    for (var k = 0u; k < THREADS; k++) {
      sum += lane[k];
    }
    partial[group.x] = sum;
  }
}
