// Samples a row of two texels, 1 and 3, with a sampler of each kind: left of it, between the middles of
// the texels, and right of it. Then it gathers, and stores to images of two formats.
@group(0) @binding(0) var row: texture_2d<f32>;
@group(0) @binding(1) var linear: sampler;
@group(0) @binding(2) var nearest: sampler;
@group(0) @binding(3) var repeating: sampler;
@group(0) @binding(4) var mirrored: sampler;
@group(0) @binding(5) var bordered: sampler;
@group(1) @binding(0) var<storage, read_write> results: array<vec4f>;
@group(1) @binding(1) var bytes: texture_storage_1d<rgba8unorm, write>;
@group(1) @binding(2) var halves: texture_storage_2d_array<rgba16float, write>;

fn across(setting: sampler) -> vec4f {
  var red = vec4(-0.75, 0.0, 0.375, 1.25);
  for (var i = 0; i < 4; i++) { red[i] = textureSampleLevel(row, setting, vec2(red[i], 0.5), 0).r; }
  return red;
}

@compute @workgroup_size(1) fn main() {
  results[0] = across(linear);
  results[1] = across(nearest);
  results[2] = across(repeating);
  results[3] = across(mirrored);
  results[4] = across(bordered);
  results[5] = textureGather(0, row, nearest, vec2(0.5));
  results[6] = textureLoad(row, textureDimensions(row) - 1, 0);
  textureStore(bytes, 1, vec4(-1, 0.2, 0.6, 2));
  textureStore(halves, vec2(0), 1, vec4(1, 2, 3, 2049));
}
