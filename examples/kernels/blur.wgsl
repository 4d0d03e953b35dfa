// Blurs a picture: each texel becomes the mean of a square of samples around it.
@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var edges: sampler;
@group(0) @binding(2) var blurred: texture_storage_2d<rgba8unorm, write>;

override radius: i32 = 2;

@compute @workgroup_size(8, 8)
fn blur(@builtin(global_invocation_id) id: vec3u) {
    let size = vec2f(textureDimensions(blurred));
    var sum = vec4f();
    for (var y = -radius; y <= radius; y++) {
        for (var x = -radius; x <= radius; x++) {
            let middle = vec2f(id.xy) + vec2f(vec2(x, y)) + 0.5;
            sum += textureSampleLevel(picture, edges, middle / size, 0);
        }
    }
    let side = f32(2 * radius + 1);
    textureStore(blurred, id.xy, sum / (side * side));
}
