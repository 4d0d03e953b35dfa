// Draws the Mandelbrot set. The longer a point takes to escape, the brighter it is.
@group(0) @binding(0) var picture: texture_storage_2d<rgba8unorm, write>;

override rounds: u32 = 100;

@compute @workgroup_size(8, 8)
fn mandelbrot(@builtin(global_invocation_id) id: vec3u) {
    let size = vec2f(textureDimensions(picture));
    let c = (vec2f(id.xy) - size / 2) / size.y * 2.5 - vec2(0.6, 0);
    var z = vec2f();
    var color = vec3f();
    for (var i = 0u; i < rounds; i++) {
        z = vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
        if dot(z, z) > 4 {
            color = pow(vec3(f32(i) / f32(rounds)), vec3(1, 0.6, 0.35));
            break;
        }
    }
    textureStore(picture, id.xy, vec4(color, 1));
}
