// A borrow at each width that is computed differently: narrow, native and wide.
func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%x, %y, %z) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %x8 = arith.index_cast %x : index to i8
    %x32 = arith.index_cast %x : index to i32
    %x64 = arith.index_cast %x : index to i64
    %one8 = arith.constant 1 : i8
    %one32 = arith.constant 1 : i32
    %one64 = arith.constant 1 : i64
    %d8, %b8 = arith.subui_extended %x8, %one8 : i8, i1
    %d32, %b32 = arith.subui_extended %one32, %x32 : i32, i1
    %d64, %b64 = arith.subui_extended %x64, %one64 : i64, i1
    gpu.printf "%d %d, %d %d, %lld %d\n", %d8, %b8, %d32, %b32, %d64, %b64 : i8, i1, i32, i1, i64, i1
    gpu.terminator
  }
  return
}
