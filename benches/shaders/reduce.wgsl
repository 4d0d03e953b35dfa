// Reductions over a workgroup of THREADS, a power of two. Every thread gets the result.
var<workgroup> shares: array<f32, THREADS>;

fn reduce(own: f32, thread: u32, is_max: bool) -> f32 {
  workgroupBarrier();
  shares[thread] = own;
  workgroupBarrier();
  for (var half = THREADS / 2u; half > 0u; half /= 2u) {
    if (thread < half) {
      let pair = vec2f(shares[thread], shares[thread + half]);
      shares[thread] = select(pair.x + pair.y, max(pair.x, pair.y), is_max);
    }
    workgroupBarrier();
  }
  return shares[0];
}

fn workgroup_sum(own: vec4f, thread: u32) -> f32 {
  return reduce((own.x + own.y) + (own.z + own.w), thread, false);
}

fn workgroup_max(own: vec4f, thread: u32) -> f32 {
  return reduce(max(max(own.x, own.y), max(own.z, own.w)), thread, true);
}
