// One kernel that can use subgroups, 64-bit integers and doubles. A test swaps the target's requirements.
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %out = memref.alloc() : memref<2xi64>
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
      %id = arith.index_cast %tx : index to i32
      %sum = gpu.all_reduce add %id uniform {} : (i32) -> i32
      %wide = arith.extsi %sum : i32 to i64
      %double = arith.sitofp %sum : i32 to f64
      %scale = arith.constant 4294967.296 : f64
      %scaled = arith.mulf %double, %scale : f64
      %whole = arith.fptosi %scaled : f64 to i64
      %first = arith.cmpi eq, %tx, %c0 : index
      scf.if %first {
        memref.store %wide, %out[%c0] : memref<2xi64>
        memref.store %whole, %out[%c1] : memref<2xi64>
      }
      gpu.terminator
    }
    %a = memref.load %out[%c0] : memref<2xi64>
    %b = memref.load %out[%c1] : memref<2xi64>
    vector.print %a : i64
    vector.print %b : i64
    return
  }
}
