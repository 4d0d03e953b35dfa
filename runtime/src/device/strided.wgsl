// Moves a section with gaps between its places in an array and a packed copy. Each thread owns one packed word.

struct Parameters {
    // Whether the packed copy is written, or else read.
    gathers: u32,
    // The rest count bytes. The size of the packed copy, and where the first run is in the array's binding.
    size: u32,
    start: u32,
    run: u32,
    // Runs repeat at up to three distances, the shortest first.
    count_0: u32,
    count_1: u32,
    distance_0: u32,
    distance_1: u32,
    distance_2: u32,
}

var<immediate> p: Parameters;
// Atomic, since short runs may share a word.
@group(0) @binding(0) var<storage, read_write> spread: array<atomic<u32>>;
@group(0) @binding(1) var<storage, read_write> packed: array<u32>;

// Where a byte of the packed copy is in the array.
fn place(byte: u32) -> u32 {
    let run = byte / p.run;
    let row = run / p.count_0;
    return p.start + byte % p.run + run % p.count_0 * p.distance_0 + row % p.count_1 * p.distance_1
        + row / p.count_1 * p.distance_2;
}

@compute @workgroup_size(256)
fn repack(@builtin(global_invocation_id) id: vec3u) {
    let first = 4u * id.x;
    if first >= p.size {
        return;
    }
    if (p.start | p.run | p.distance_0 | p.distance_1 | p.distance_2) % 4u == 0u {
        if p.gathers != 0u {
            packed[id.x] = atomicLoad(&spread[place(first) / 4u]);
        } else {
            atomicStore(&spread[place(first) / 4u], packed[id.x]);
        }
        return;
    }
    var word = packed[id.x];
    for (var byte = 0u; byte < min(4u, p.size - first); byte++) {
        let at = place(first + byte);
        let shift = 8u * (at % 4u);
        if p.gathers != 0u {
            word = insertBits(word, atomicLoad(&spread[at / 4u]) >> shift, 8u * byte, 8u);
        } else {
            atomicAnd(&spread[at / 4u], ~(0xffu << shift));
            atomicOr(&spread[at / 4u], extractBits(word, 8u * byte, 8u) << shift);
        }
    }
    packed[id.x] = word;
}
