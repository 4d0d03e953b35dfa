// A filter of 5 by 5. Each thread takes TALL rows of WIDE vectors of the output, and loads each pixel for them once.
@group(0) @binding(0) var<storage, read> image: array<vec4f>;
@group(0) @binding(1) var<storage, read> weights: array<f32>;
@group(0) @binding(2) var<storage, read_write> out: array<vec4f>;

const PITCH = COLUMNS / 4u;

@compute @workgroup_size(X, Y)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var w: array<f32, 25>;
  for (var k = 0u; k < 25u; k++) { // unrolled
    w[k] = weights[k];
  }
  // The last five rows of the image, each at its number modulo five.
  var window: array<array<vec4f, WIDE + 1u>, 5>;
  let corner = id.y * TALL * (PITCH + 1u) + id.x * WIDE;
  for (var p = 0u; p < 4u; p++) { // unrolled
    for (var c = 0u; c < WIDE; c++) { // unrolled
      window[p][c] = image[corner + p * (PITCH + 1u) + c];
    }
    window[p][WIDE] = image[corner + p * (PITCH + 1u) + WIDE];
  }
  for (var r = 0u; r < TALL; r++) { // unrolled
    let newest = corner + (r + 4u) * (PITCH + 1u);
    window[(r + 4u) % 5u][0] = image[newest];
    for (var c = 0u; c < WIDE; c++) { // unrolled
      window[(r + 4u) % 5u][c + 1u] = image[newest + c + 1u];
      let at = (id.y * TALL + r) * PITCH + id.x * WIDE + c;
      var sum = out[at];
      for (var p = 0u; p < 5u; p++) { // unrolled
        let left = window[(r + p) % 5u][c];
        let right = window[(r + p) % 5u][c + 1u];
        sum += left * w[5u * p];
        sum += vec4f(left.yzw, right.x) * w[5u * p + 1u];
        sum += vec4f(left.zw, right.xy) * w[5u * p + 2u];
        sum += vec4f(left.w, right.xyz) * w[5u * p + 3u];
        sum += right * w[5u * p + 4u];
      }
      out[at] = sum;
    }
  }
}
