// Copies and fills of any alignment. Each thread owns one word of the destination.

struct Parameters {
    // The bytes to write, counted from the start of the destination's binding.
    start: u32,
    end: u32,
    // A copy: where `start` is in the source's binding. A fill: the eight bytes that repeat, from byte 0.
    low: u32,
    high: u32,
}

var<immediate> parameters: Parameters;
@group(0) @binding(0) var<storage, read_write> destination: array<u32>;
@group(0) @binding(1) var<storage, read> source: array<u32>;

fn is_written(byte: u32) -> bool {
    return byte >= parameters.start && byte < parameters.end;
}

@compute @workgroup_size(256)
fn copy(@builtin(global_invocation_id) id: vec3u) {
    let word = parameters.start / 4u + id.x;
    if 4u * word >= parameters.end {
        return;
    }
    var value = destination[word];
    for (var byte = 0u; byte < 4u; byte++) {
        if is_written(4u * word + byte) {
            let at = 4u * word + byte - parameters.start + parameters.low;
            value = insertBits(value, source[at / 4u] >> (8u * (at % 4u)), 8u * byte, 8u);
        }
    }
    destination[word] = value;
}

@compute @workgroup_size(256)
fn fill(@builtin(global_invocation_id) id: vec3u) {
    let word = parameters.start / 4u + id.x;
    if 4u * word >= parameters.end {
        return;
    }
    var value = select(parameters.low, parameters.high, word % 2u == 1u);
    if !is_written(4u * word) || !is_written(4u * word + 3u) {
        for (var byte = 0u; byte < 4u; byte++) {
            if !is_written(4u * word + byte) {
                value = insertBits(value, destination[word] >> (8u * byte), 8u * byte, 8u);
            }
        }
    }
    destination[word] = value;
}
