// A shader that Gangplank didn't compile. Its inputs are `values`, `factor` and, if wanted, `block`.
@group(0) @binding(0) var<storage, read_write> values: array<f32>;
@group(0) @binding(1) var<uniform> factor: f32;

override block: u32 = 64;

@compute @workgroup_size(block)
fn scale(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&values) {
        values[id.x] *= factor;
    }
}
