#map = affine_map<(d0, d1)[s0] -> (d0 - d1 * 2 - 3, -d0, (d0 + 1) * s0, (d0 floordiv 2) mod 3, d0 - (d1 + s0), d1 ceildiv 4)>
#inner = #other.layout<4 x 4>
#outer = #other.wrapper<#inner, "a > b", (i32) -> i32>
!pair = tuple<i32, f32>

module @named attributes {other.flag} {
  "other.types"() {
    ints = [i0, i1, si8, ui16, i128, index, none],
    floats = [f16, bf16, tf32, f80, f128, f8E4M3FN, f6E2M3FN],
    shaped = [vector<f32>, vector<2x[4]xi1>, tensor<*xf32>, tensor<0x?xi8, "sorted">, tensor<complex<f64>>],
    memrefs = [memref<*xf32, 3>, memref<4x?xvector<2xf32>, strided<[?, -1], offset: 8>, #gpu.address_space<workgroup>>,
               memref<4xf32, affine_map<(d0) -> (d0)>, 0>, memref<4xf32, affine_map<(d0)[s0] -> (d0 * 2 + s0)>>],
    others = [!pair, tuple<>, () -> (), (i32) -> ((i32) -> i32), !other.ptr, !other.box<#inner>, !other<"quoted">]
  } : () -> ()
  "other.numbers"() {
    ints = [0, -1, 0x7f : i8, 255 : ui8, -128 : si8, 1 : i1, 18446744073709551615 : ui64, -5 : i100],
    floats = [1.0, -0.0, 0.1 : f32, 1.0e20, 123456789.0, 0.3 : f16, 1.1 : bf16, 16777216.0 : f32, 1.23456789e-5,
              1.23456789e30, 0.00123456789, 0.333333333 : f32, 4.9e-324, 0xFF800000 : f32, 0x7E00 : f16, 2.5 : f128],
    arrays = [array<i8>, array<i1: true, false>, array<i16: -1, 2>, array<f32: 1.5, 0x7F800000>]
  } : () -> ()
  "other.elements"() {
    splat = dense<7> : tensor<1000000x1000000xi32>,
    same = dense<[2, 2]> : vector<2xindex>,
    nested = dense<[[1.0, 2.0], [3.0, -4.5]]> : tensor<2x2xf64>,
    scalar = dense<1> : tensor<ui8>,
    empty = dense<> : tensor<0x3xi32>,
    empty_rows = dense<[[], []]> : tensor<2x0xi32>,
    hex = dense<"0x01000000FEFFFFFF"> : tensor<2xi32>,
    hex_splat = dense<"0x0000803F"> : tensor<3xf32>,
    bits = dense<"0x0501"> : tensor<9xi1>,
    complex = dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f32>>,
    complex_splat = dense<(1.0, 2.0)> : tensor<2x3xcomplex<f64>>,
    complex_equal_parts = dense<[[(1, 1)], [(-2, -2)]]> : tensor<2x1xcomplex<i16>>,
    complex_hex = dense<"0x0000803F000000400000404000008040"> : tensor<2xcomplex<f32>>,
    strings = dense<["a>", "b"]> : tensor<2x!other.string>,
    sparse = sparse<[[0, 1]], [5]> : tensor<2x2xi32>,
    resource = dense_resource<blob> : tensor<2xi32>
  } : () -> ()
  "other.rest"() {
    "a key" = "tab\t, quote \", backslash \\, é, \00",
    bytes = "\FF\FE",
    typed = "text" : i32,
    symbols = [@a::@"b c", @_x.y$z],
    nested = {b = [unit, {}], a},
    map = #map,
    set = affine_set<(d0)[s0] : (d0 >= 1, d0 <= s0, d0 mod 2 == 0)>,
    place = loc("file.c":1:2),
    opaque = [#outer, #other<plain text>, #other.typed<1> : i32],
    unique = distinct[0]<42 : i32>
  } : () -> ()
  %pair:2 = "other.graph"(%later) <{property = 1}> ({
  ^entry(%x: i32):
    "other.jump"(%x)[^next] : (i32) -> ()
  ^next:
    "other.end"() : () -> ()
  }, {}) {attribute} : (f32) -> (i32, i32)
  %later = builtin.unrealized_conversion_cast %pair#1 : i32 to f32
  %none, %more = unrealized_conversion_cast to i1, i1
  module {
  }
}

{-#
  dialect_resources: {
    builtin: {
      blob: "0x040000000100000002000000"
    }
  }
#-}

func.func @undefined() -> f64 {
  %unset = llvm.mlir.undef : f64
  return %unset : f64
}
