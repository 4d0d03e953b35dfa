// One thread for each row, with no barrier. For a workgroup on each row, see sum.wgsl.
@group(0) @binding(0) var<storage, read> a: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var own = vec4f();
  for (var j = 0u; j < COLUMNS / 4u; j += EACH) {
    for (var k = 0u; k < EACH; k++) { // unrolled
      own += a[id.x * (COLUMNS / 4u) + j + k];
    }
  }
  sums[id.x] = (own.x + own.y) + (own.z + own.w);
}
