// Each thread takes EACH bodies, and loads the others four at a time.
@group(0) @binding(0) var<storage, read> x: array<vec4f>;
@group(0) @binding(1) var<storage, read> y: array<vec4f>;
@group(0) @binding(2) var<storage, read> z: array<vec4f>;
@group(0) @binding(3) var<storage, read> mass: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> ax: array<f32>;
@group(0) @binding(5) var<storage, read_write> ay: array<f32>;
@group(0) @binding(6) var<storage, read_write> az: array<f32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var own: array<vec3f, EACH>;
  var sums: array<vec3f, EACH>;
  for (var k = 0u; k < EACH; k++) { // unrolled
    let i = id.x * EACH + k;
    own[k] = vec3f(x[i / 4u][i % 4u], y[i / 4u][i % 4u], z[i / 4u][i % 4u]);
  }
  for (var j = 0u; j < BODIES / 4u; j++) {
    let others = transpose(mat4x4f(x[j], y[j], z[j], mass[j]));
    for (var k = 0u; k < EACH; k++) { // unrolled
      for (var u = 0u; u < 4u; u++) { // unrolled
        let d = others[u].xyz - own[k];
        let inverse = inverseSqrt(0.01 + d.x * d.x + d.y * d.y + d.z * d.z);
        sums[k] += d * (others[u].w * (inverse * inverse * inverse));
      }
    }
  }
  for (var k = 0u; k < EACH; k++) { // unrolled
    let i = id.x * EACH + k;
    ax[i] = sums[k].x;
    ay[i] = sums[k].y;
    az[i] = sums[k].z;
  }
}
