// Past a buffer or an image, a load gives zero and a store does nothing. The subscript of an array of
// fixed length is clamped, and workgroup memory starts as zeros.
struct Data { header: i32, items: array<i32> }
@group(0) @binding(0) var<storage, read_write> data: Data;
@group(0) @binding(1) var image: texture_storage_2d<r32sint, read_write>;
var<workgroup> tile: array<i32, 3>;

@compute @workgroup_size(1) fn main() {
  let far = data.items[0];
  var small = array(7, 8, 9);
  data.items[-1 + far / 1073741825] = 55;
  data.items[far] = 66;
  tile[far] += 5;
  data.items[1] = data.items[far] + data.items[4];
  data.items[2] = small[far] + tile[2] + tile[0];
  textureStore(image, vec2(2, 0), vec4(77));
  data.items[3] = textureLoad(image, vec2(-1, 1)).x;
}
