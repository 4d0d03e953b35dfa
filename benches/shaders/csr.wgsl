// One thread adds up each row, since the program fixes the order. Entries are loaded as whole vectors.
@group(0) @binding(0) var<storage, read> starts: array<u32>;
@group(0) @binding(1) var<storage, read> columns: array<vec4u>;
@group(0) @binding(2) var<storage, read> values: array<vec4f>;
@group(0) @binding(3) var<storage, read> x: array<f32>;
@group(0) @binding(4) var<storage, read_write> y: array<f32>;

fn products(vector: u32) -> vec4f {
  let j = columns[vector];
  return values[vector] * vec4f(x[j.x], x[j.y], x[j.z], x[j.w]);
}

// Adds those of a vector's terms that lie in the row.
fn accumulate(sum: f32, terms: vec4f, vector: u32, start: u32, end: u32) -> f32 {
  let k = 4u * vector + vec4u(0u, 1u, 2u, 3u);
  let own = select(vec4f(), terms, (k >= vec4u(start)) & (k < vec4u(end)));
  return sum + own.x + own.y + own.z + own.w;
}

@compute @workgroup_size(THREADS)
fn scalars(@builtin(global_invocation_id) id: vec3u) {
  let end = starts[id.x + 1u];
  var sum = 0.0;
  for (var k = starts[id.x]; k < end; k++) {
    sum += values[k / 4u][k % 4u] * x[columns[k / 4u][k % 4u]];
  }
  y[id.x] = sum;
}

@compute @workgroup_size(THREADS)
fn vectors(@builtin(global_invocation_id) id: vec3u) {
  let start = starts[id.x];
  let end = starts[id.x + 1u];
  var sum = 0.0;
  for (var vector = start / 4u; 4u * vector < end; vector++) {
    sum = accumulate(sum, products(vector), vector, start, end);
  }
  y[id.x] = sum;
}

const STAGE = 8u * THREADS;
var<workgroup> stage: array<vec4f, STAGE>;

// A workgroup multiplies the entries of all its rows together, whatever their lengths, and then each adds its own.
@compute @workgroup_size(THREADS)
fn staged(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let i = group.x * THREADS + thread;
  let start = starts[i];
  let end = starts[i + 1u];
  let past = (starts[(group.x + 1u) * THREADS] + 3u) / 4u;
  var sum = 0.0;
  for (var first = starts[group.x * THREADS] / 4u; first < past; first += STAGE) {
    for (var vector = first + thread; vector < min(past, first + STAGE); vector += THREADS) {
      stage[vector - first] = products(vector);
    }
    workgroupBarrier();
    for (var vector = max(first, start / 4u); vector < min((end + 3u) / 4u, first + STAGE); vector++) {
      sum = accumulate(sum, stage[vector - first], vector, start, end);
    }
    workgroupBarrier();
  }
  y[i] = sum;
}
