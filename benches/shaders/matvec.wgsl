// One thread adds up each row, since the program fixes the order.
@group(0) @binding(0) var<storage, read> a: array<vec4f>;
@group(0) @binding(1) var<storage, read> x: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;

const PITCH = COLUMNS / 4u;

// A thread takes TALL rows, which share its loads of x, and WIDE vectors of each to an iteration.
@compute @workgroup_size(THREADS)
fn blocks(@builtin(global_invocation_id) id: vec3u) {
  var sums: array<f32, TALL>;
  for (var r = 0u; r < TALL; r++) { // unrolled
    sums[r] = y[id.x * TALL + r];
  }
  for (var j = 0u; j < PITCH; j += WIDE) {
    var xs: array<vec4f, WIDE>;
    for (var c = 0u; c < WIDE; c++) { // unrolled
      xs[c] = x[j + c];
    }
    for (var r = 0u; r < TALL; r++) { // unrolled
      for (var c = 0u; c < WIDE; c++) { // unrolled
        let products = a[(id.x * TALL + r) * PITCH + j + c] * xs[c];
        sums[r] = sums[r] + products.x + products.y + products.z + products.w;
      }
    }
  }
  for (var r = 0u; r < TALL; r++) { // unrolled
    y[id.x * TALL + r] = sums[r];
  }
}

var<workgroup> tile: array<array<vec4f, 33>, 16>;

// All threads load a tile of 16 rows together, and then 16 of them add it up.
@compute @workgroup_size(32, 8)
fn tiles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
  let is_adding = thread.y == 0u && thread.x < 16u;
  let first = group.x * 16u;
  var sum = y[first + thread.x % 16u];
  for (var step = 0u; step < PITCH; step += 32u) {
    let j = step + thread.x;
    tile[thread.y][thread.x] = a[(first + thread.y) * PITCH + j] * x[j];
    tile[thread.y + 8u][thread.x] = a[(first + thread.y + 8u) * PITCH + j] * x[j];
    workgroupBarrier();
    if (is_adding) {
      for (var c = 0u; c < 32u; c++) {
        let products = tile[thread.x][c];
        sum = sum + products.x + products.y + products.z + products.w;
      }
    }
    workgroupBarrier();
  }
  if (is_adding) {
    y[first + thread.x] = sum;
  }
}
