// Three dispatches to a step, and nothing for the host to do between them. A dot product is left as one part for each
// of the GROUPS workgroups, and every workgroup that needs it adds the parts up. Each thread takes EACH vectors.
@group(0) @binding(0) var<storage, read> starts: array<vec4u>;
@group(0) @binding(1) var<storage, read> columns: array<u32>;
@group(0) @binding(2) var<storage, read> values: array<f32>;
@group(0) @binding(3) var<storage, read> b: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> x: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> r: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> p: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> q: array<vec4f>;
// The parts of r r as the step found it, and of p q.
@group(0) @binding(8) var<storage, read_write> rr_and_pq: array<vec2f>;
@group(0) @binding(9) var<storage, read_write> rr_next: array<f32>;

// The whole of r r, with that of p q or of the next r r.
fn totals(thread: u32, wants_next: bool) -> vec2f {
  var own = vec2f();
  for (var group = thread; group < GROUPS; group += THREADS) {
    var parts = rr_and_pq[group];
    if (wants_next) { parts.y = rr_next[group]; }
    own += parts;
  }
  return vec2f(reduce(own.x, thread, false), reduce(own.y, thread, false));
}

@compute @workgroup_size(THREADS)
fn start(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  var own = vec4f();
  for (var k = 0u; k < EACH; k++) {
    let at = (group.x * EACH + k) * THREADS + thread;
    let residual = b[at];
    x[at] = vec4f();
    r[at] = residual;
    p[at] = residual;
    own += residual * residual;
  }
  let part = workgroup_sum(own, thread);
  if (thread == 0u) { rr_next[group.x] = part; }
}

fn row_product(first: u32, past: u32) -> f32 {
  var sum = 0.0;
  for (var k = first; k < past; k++) {
    let j = columns[k];
    sum += values[k] * p[j / 4u][j % 4u];
  }
  return sum;
}

@compute @workgroup_size(THREADS)
fn multiply(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  var own = vec4f();
  for (var k = 0u; k < EACH; k++) {
    let at = (group.x * EACH + k) * THREADS + thread;
    let first = starts[at];
    let past = vec4u(first.yzw, starts[at + 1u].x);
    var product: vec4f;
    for (var u = 0u; u < 4u; u++) { // unrolled
      product[u] = row_product(first[u], past[u]);
    }
    q[at] = product;
    own += p[at] * product;
  }
  let part = workgroup_sum(own, thread);
  if (thread == 0u) { rr_and_pq[group.x] = vec2f(rr_next[group.x], part); }
}

@compute @workgroup_size(THREADS)
fn advance(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let dots = totals(thread, false);
  let alpha = dots.x / dots.y;
  var own = vec4f();
  for (var k = 0u; k < EACH; k++) {
    let at = (group.x * EACH + k) * THREADS + thread;
    x[at] += alpha * p[at];
    let residual = r[at] - alpha * q[at];
    r[at] = residual;
    own += residual * residual;
  }
  let part = workgroup_sum(own, thread);
  if (thread == 0u) { rr_next[group.x] = part; }
}

@compute @workgroup_size(THREADS)
fn turn(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let dots = totals(thread, true);
  let beta = dots.y / dots.x;
  for (var k = 0u; k < EACH; k++) {
    let at = (group.x * EACH + k) * THREADS + thread;
    p[at] = r[at] + beta * p[at];
  }
}
