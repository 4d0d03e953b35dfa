// naga takes this, but WGSL's rules can't see that all threads read the same count.
@group(0) @binding(0) var<storage, read_write> count: u32;

@compute @workgroup_size(64)
fn main() {
    for (var round = 0u; round < count; round++) {
        workgroupBarrier();
    }
}
