// Each thread counts EACH vectors of keys into its workgroup's own bins, which are then added to the result.
@group(0) @binding(0) var<storage, read> keys: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> bins: array<atomic<u32>>;

var<workgroup> counts: array<atomic<u32>, BINS>;

@compute @workgroup_size(THREADS)
fn per_workgroup(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  for (var bin = thread; bin < BINS; bin += THREADS) {
    atomicStore(&counts[bin], 0u);
  }
  workgroupBarrier();
  for (var k = 0u; k < EACH; k++) {
    let four = keys[(group.x * EACH + k) * THREADS + thread];
    for (var u = 0u; u < 4u; u++) { // unrolled
      atomicAdd(&counts[four[u]], 1u);
    }
  }
  workgroupBarrier();
  for (var bin = thread; bin < BINS; bin += THREADS) {
    atomicAdd(&bins[bin], atomicLoad(&counts[bin]));
  }
}

// Bins of a thread's own need no atomics.
@compute @workgroup_size(THREADS)
fn per_thread(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  var own: array<u32, BINS>;
  for (var k = 0u; k < EACH; k++) {
    let four = keys[(group.x * EACH + k) * THREADS + thread];
    for (var u = 0u; u < 4u; u++) { // unrolled
      own[four[u]]++;
    }
  }
  for (var bin = 0u; bin < BINS; bin++) {
    atomicAdd(&bins[bin], own[bin]);
  }
}
