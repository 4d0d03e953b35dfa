// The runner utilities that print.
func.func private @printF32(f32)
func.func private @printF64(f64)
func.func private @printI64(i64)
func.func private @printU64(i64)
func.func private @printOpen()
func.func private @printClose()
func.func private @printComma()
func.func private @printNewline()
func.func private @printMemrefF32(memref<*xf32>) attributes {llvm.emit_c_interface}
memref.global "private" @F32 : memref<2x2x3xf32> = dense<[[[1.0, 2.5, 3.0], [4.0, 5.0, 6.0]], [[7.0, 1.0e9, 0xFF800000], [0.1, 0.0, -0.0]]]>
func.func private @printMemrefF64(memref<*xf64>) attributes {llvm.emit_c_interface}
memref.global "private" @F64 : memref<f64> = dense<1.5>
func.func private @printMemrefI32(memref<*xi32>) attributes {llvm.emit_c_interface}
memref.global "private" @I32 : memref<3x1xi32> = dense<[[1], [-2], [3]]>
func.func private @printMemrefI64(memref<*xi64>) attributes {llvm.emit_c_interface}
memref.global "private" @I64 : memref<1x2xi64> = dense<[[5, -6]]>
func.func private @printMemrefI8(memref<*xi8>) attributes {llvm.emit_c_interface}
memref.global "private" @I8 : memref<2xi8> = dense<[65, 66]>
func.func private @printMemrefF16(memref<*xf16>) attributes {llvm.emit_c_interface}
memref.global "private" @F16 : memref<2xf16> = dense<[1.1, 2.0]>
func.func private @printMemrefInd(memref<*xindex>) attributes {llvm.emit_c_interface}
memref.global "private" @Ind : memref<2xindex> = dense<[-1, 3]>
func.func private @printMemrefShapeF32(memref<*xf32>) attributes {llvm.emit_c_interface}
memref.global "private" @ShapeF32 : memref<2x5xf32> = dense<0.0>
func.func private @printMemref2dF32(memref<2x2xf32, strided<[6, 2], offset: 3>>) attributes {llvm.emit_c_interface}

func.func @main() {
  %single = arith.constant 0.1 : f32
  %double = arith.constant 1.0e100 : f64
  %long = arith.constant -1 : i64
  call @printOpen() : () -> ()
  call @printF32(%single) : (f32) -> ()
  call @printComma() : () -> ()
  call @printF64(%double) : (f64) -> ()
  call @printComma() : () -> ()
  call @printI64(%long) : (i64) -> ()
  call @printComma() : () -> ()
  call @printU64(%long) : (i64) -> ()
  call @printClose() : () -> ()
  call @printNewline() : () -> ()

  %m0 = memref.get_global @F32 : memref<2x2x3xf32>
  %u0 = memref.cast %m0 : memref<2x2x3xf32> to memref<*xf32>
  call @printMemrefF32(%u0) : (memref<*xf32>) -> ()
  %m1 = memref.get_global @F64 : memref<f64>
  %u1 = memref.cast %m1 : memref<f64> to memref<*xf64>
  call @printMemrefF64(%u1) : (memref<*xf64>) -> ()
  %m2 = memref.get_global @I32 : memref<3x1xi32>
  %u2 = memref.cast %m2 : memref<3x1xi32> to memref<*xi32>
  call @printMemrefI32(%u2) : (memref<*xi32>) -> ()
  %m3 = memref.get_global @I64 : memref<1x2xi64>
  %u3 = memref.cast %m3 : memref<1x2xi64> to memref<*xi64>
  call @printMemrefI64(%u3) : (memref<*xi64>) -> ()
  %m4 = memref.get_global @I8 : memref<2xi8>
  %u4 = memref.cast %m4 : memref<2xi8> to memref<*xi8>
  call @printMemrefI8(%u4) : (memref<*xi8>) -> ()
  %m5 = memref.get_global @F16 : memref<2xf16>
  %u5 = memref.cast %m5 : memref<2xf16> to memref<*xf16>
  call @printMemrefF16(%u5) : (memref<*xf16>) -> ()
  %m6 = memref.get_global @Ind : memref<2xindex>
  %u6 = memref.cast %m6 : memref<2xindex> to memref<*xindex>
  call @printMemrefInd(%u6) : (memref<*xindex>) -> ()
  %m7 = memref.get_global @ShapeF32 : memref<2x5xf32>
  %u7 = memref.cast %m7 : memref<2x5xf32> to memref<*xf32>
  call @printMemrefShapeF32(%u7) : (memref<*xf32>) -> ()
  %part = memref.subview %m0[0, 1, 0] [2, 1, 2] [1, 1, 2] : memref<2x2x3xf32> to memref<2x2xf32, strided<[6, 2], offset: 3>>
  call @printMemref2dF32(%part) : (memref<2x2xf32, strided<[6, 2], offset: 3>>) -> ()
  return
}
