//! The `linalg` dialect.
//!
//! Most of its ops are *structured*: each stands for a nest of loops, whose body takes one element
//! of each operand and yields the new elements of the outputs. `linalg.generic` spells all that
//! out. The row of a *named* op says which generic it stands for, and [`Structured`] shows both
//! kinds alike.

mod body;
mod rules;
mod structured;

pub use self::body::Body;
pub use self::structured::Structured;
pub(crate) use self::structured::default_maps;
use crate::Traits;
use crate::enums::ElementwiseKind::{self, *};
use crate::op_def::{OpDef, op, ops, pure, yielding};

/// The generic that a named op stands for.
#[derive(Clone, Copy)]
pub struct Definition {
    /// The subscripts of the inputs and of the output, as in `m k, k n -> m n`. An operand without
    /// any is a scalar. `h+r` is a *window*: `h` times a stride, plus `r` times a dilation. The
    /// loops are those of the output and then the others, unless a list such as `k m n:` comes
    /// first. If the text is empty, the op's attributes or its rank give the subscripts.
    pub subscripts: &'static str,
    pub body: Body,
}

const fn structured() -> OpDef {
    op().operands("inputs: any*, outputs: tensor|memref*")
        .results("results: tensor*")
        .regions("region: block")
        .ends_with(YIELD)
        .is(Traits::SHOWS_TERMINATOR)
        .verify(rules::structured)
}

const fn named(subscripts: &'static str, body: Body) -> OpDef {
    OpDef {
        definition: Some(Definition { subscripts, body }),
        ..structured().format("custom<NamedOperands>")
    }
}

const fn elementwise(kind: ElementwiseKind) -> OpDef {
    named("", Body::Elementwise(kind))
}

const fn product(subscripts: &'static str) -> OpDef {
    named(subscripts, Body::Product)
}

/// A product whose `indexing_maps` may transpose and broadcast its operands.
const fn matmul(subscripts: &'static str) -> OpDef {
    product(subscripts)
        .attrs("indexing_maps: [map]?, cast: TypeFn?")
        .format("custom<IndexingMaps> custom<NamedOperands>")
}

const fn windowed(subscripts: &'static str, body: Body) -> OpDef {
    named(subscripts, body).attrs("strides: elements?, dilations: elements?")
}

const fn convolution(subscripts: &'static str) -> OpDef {
    windowed(subscripts, Body::Product)
}

const fn quantized(subscripts: &'static str) -> OpDef {
    windowed(subscripts, Body::QuantizedProduct)
}

const fn pooling(subscripts: &'static str, kind: ElementwiseKind) -> OpDef {
    windowed(subscripts, Body::Pooling(kind))
}

const NCW: &str = "n c w+s, s -> n c w";
const NWC: &str = "n w+s c, s -> n w c";
const NCHW: &str = "n c h+r w+s, r s -> n c h w";
const NHWC: &str = "n h+r w+s c, r s -> n h w c";
const NDHWC: &str = "n d+q h+r w+s c, q r s -> n d h w c";

const fn rearranging() -> OpDef {
    named("", Body::Copy).operands("inputs: tensor|memref, outputs: tensor|memref")
}

const fn packing() -> OpDef {
    pure()
        .results("result: same(dest)")
        .attrs("outer_dims_perm: i64s?, inner_dims_pos: i64s, static_inner_tiles: i64s")
        .verify(rules::packing)
}

const fn winograd() -> OpDef {
    pure()
        .operands("input: tensor, output: tensor")
        .results("result: tensor")
        .attrs("fmr: WinogradFmr")
        .format(
            "attr-dict `fmr` `(` $fmr `)` `ins` `(` typed($input) `)` \
             `outs` `(` typed($output) `)` `->` type($result)",
        )
}

ops! { Linalg;
    GENERIC "linalg.generic" => structured()
        .attrs("indexing_maps: [map], iterator_types: [LinalgIterator], doc: string?, \
                library_call: string?")
        .format("custom<Generic>");
    MAP "linalg.map" => structured()
        .operands("inputs: tensor|memref*, outputs: tensor|memref")
        .format("custom<Mapped>");
    REDUCE "linalg.reduce" => structured()
        .operands("inputs: tensor|memref*, outputs: tensor|memref*")
        .attrs("dimensions: i64s")
        .is(Traits::EVEN_SEGMENTS)
        .format("custom<Mapped>");
    YIELD "linalg.yield" => yielding();
    /// The induction variable of one of the loops of the structured op around it.
    INDEX "linalg.index" => pure()
        .results("result: index")
        .attrs("dim: i64")
        .format("$dim attr-dict `:` type($result)")
        .verify(rules::index);

    TRANSPOSE "linalg.transpose" => rearranging()
        .attrs("permutation: i64s")
        .format("custom<ImpliedResults> `permutation` `=` $permutation attr-dict");
    BROADCAST "linalg.broadcast" => rearranging()
        .attrs("dimensions: i64s")
        .format("custom<ImpliedResults> `dimensions` `=` $dimensions attr-dict");
    COPY "linalg.copy" => named("", Body::Copy).attrs("cast: TypeFn?");
    FILL "linalg.fill" => named("", Body::Copy);
    FILL_RNG_2D "linalg.fill_rng_2d" => named(", , -> m n", Body::Random);

    ELEMENTWISE "linalg.elementwise" => named("", Body::OfKind)
        .attrs("kind: ElementwiseKind, indexing_maps: [map]?")
        .format("custom<ElementwiseKind> custom<IndexingMaps> custom<NamedOperands>");
    ABS "linalg.abs" => elementwise(Abs);
    ADD "linalg.add" => elementwise(Add);
    CEIL "linalg.ceil" => elementwise(Ceil);
    DIV "linalg.div" => elementwise(Div);
    DIV_UNSIGNED "linalg.div_unsigned" => elementwise(DivUnsigned);
    ERF "linalg.erf" => elementwise(Erf);
    EXP "linalg.exp" => elementwise(Exp);
    FLOOR "linalg.floor" => elementwise(Floor);
    LOG "linalg.log" => elementwise(Log);
    MAX "linalg.max" => elementwise(MaxSigned);
    MIN "linalg.min" => elementwise(MinSigned);
    MUL "linalg.mul" => elementwise(Mul);
    NEGF "linalg.negf" => elementwise(Negf);
    POWF "linalg.powf" => elementwise(Powf);
    RECIPROCAL "linalg.reciprocal" => elementwise(Reciprocal);
    ROUND "linalg.round" => elementwise(Round);
    RSQRT "linalg.rsqrt" => elementwise(Rsqrt);
    SELECT "linalg.select" => elementwise(Select);
    SQRT "linalg.sqrt" => elementwise(Sqrt);
    SQUARE "linalg.square" => elementwise(Square);
    SUB "linalg.sub" => elementwise(Sub);
    TANH "linalg.tanh" => elementwise(Tanh);

    CONTRACT "linalg.contract" => matmul("").attrs("indexing_maps: [map], cast: TypeFn?");
    MATMUL "linalg.matmul" => matmul("m k, k n -> m n");
    BATCH_MATMUL "linalg.batch_matmul" => matmul("b m k, b k n -> b m n");
    BATCH_REDUCE_MATMUL "linalg.batch_reduce_matmul" => matmul("b m n k: b m k, b k n -> m n");
    DOT "linalg.dot" => product("k, k ->");
    MATVEC "linalg.matvec" => product("m k, k -> m");
    VECMAT "linalg.vecmat" => product("k, k n -> n");
    BATCH_MATVEC "linalg.batch_matvec" => product("b m k, b k -> b m");
    BATCH_VECMAT "linalg.batch_vecmat" => product("b k, b k n -> b n");
    MMT4D "linalg.mmt4d" => product("m k m0 k0, n k n0 k0 -> m n m0 n0");
    BATCH_MMT4D "linalg.batch_mmt4d" => product("b m k m0 k0, b n k n0 k0 -> b m n m0 n0");
    QUANTIZED_MATMUL "linalg.quantized_matmul" =>
        named("m k, k n, , -> m n", Body::QuantizedProduct);
    QUANTIZED_BATCH_MATMUL "linalg.quantized_batch_matmul" =>
        named("b m k, b k n, , -> b m n", Body::QuantizedProduct);

    CONV_1D "linalg.conv_1d" => product("w+s, s -> w");
    CONV_2D "linalg.conv_2d" => product("h+r w+s, r s -> h w");
    CONV_3D "linalg.conv_3d" => product("d+q h+r w+s, q r s -> d h w");
    CONV_1D_NCW_FCW "linalg.conv_1d_ncw_fcw" => convolution("n c w+s, f c s -> n f w");
    CONV_1D_NWC_WCF "linalg.conv_1d_nwc_wcf" => convolution("n w+s c, s c f -> n w f");
    CONV_2D_NCHW_FCHW "linalg.conv_2d_nchw_fchw" => convolution("n c h+r w+s, f c r s -> n f h w");
    CONV_2D_NCHW_FCHW_Q "linalg.conv_2d_nchw_fchw_q" =>
        quantized("n c h+r w+s, f c r s, , -> n f h w");
    CONV_2D_NGCHW_FGCHW "linalg.conv_2d_ngchw_fgchw" =>
        convolution("n g c h+r w+s, f g c r s -> n g f h w");
    CONV_2D_NGCHW_GFCHW "linalg.conv_2d_ngchw_gfchw" =>
        convolution("n g c h+r w+s, g f c r s -> n g f h w");
    CONV_2D_NGCHW_GFCHW_Q "linalg.conv_2d_ngchw_gfchw_q" =>
        quantized("n g c h+r w+s, g f c r s, , -> n g f h w");
    CONV_2D_NHWC_FHWC "linalg.conv_2d_nhwc_fhwc" => convolution("n h+r w+s c, f r s c -> n h w f");
    CONV_2D_NHWC_FHWC_Q "linalg.conv_2d_nhwc_fhwc_q" =>
        quantized("n h+r w+s c, f r s c, , -> n h w f");
    CONV_2D_NHWC_HWCF "linalg.conv_2d_nhwc_hwcf" => convolution("n h+r w+s c, r s c f -> n h w f");
    CONV_2D_NHWC_HWCF_Q "linalg.conv_2d_nhwc_hwcf_q" =>
        quantized("n h+r w+s c, r s c f, , -> n h w f");
    CONV_2D_NHWGC_GFHWC "linalg.conv_2d_nhwgc_gfhwc" =>
        convolution("n h+r w+s g c, g f r s c -> n h w g f");
    CONV_2D_NHWGC_GFHWC_Q "linalg.conv_2d_nhwgc_gfhwc_q" =>
        quantized("n h+r w+s g c, g f r s c, , -> n h w g f");
    CONV_3D_NCDHW_FCDHW "linalg.conv_3d_ncdhw_fcdhw" =>
        convolution("n c d+q h+r w+s, f c q r s -> n f d h w");
    CONV_3D_NDHWC_DHWCF "linalg.conv_3d_ndhwc_dhwcf" =>
        convolution("n d+q h+r w+s c, q r s c f -> n d h w f");
    CONV_3D_NDHWC_DHWCF_Q "linalg.conv_3d_ndhwc_dhwcf_q" =>
        quantized("n d+q h+r w+s c, q r s c f, , -> n d h w f");
    DEPTHWISE_CONV_1D_NCW_CW "linalg.depthwise_conv_1d_ncw_cw" =>
        convolution("n c w+s, c s -> n c w");
    DEPTHWISE_CONV_1D_NWC_WC "linalg.depthwise_conv_1d_nwc_wc" =>
        convolution("n w+s c, s c -> n w c");
    DEPTHWISE_CONV_1D_NWC_WCM "linalg.depthwise_conv_1d_nwc_wcm" =>
        convolution("n w+s c, s c m -> n w c m");
    DEPTHWISE_CONV_2D_NCHW_CHW "linalg.depthwise_conv_2d_nchw_chw" =>
        convolution("n c h+r w+s, c r s -> n c h w");
    DEPTHWISE_CONV_2D_NHWC_HWC "linalg.depthwise_conv_2d_nhwc_hwc" =>
        convolution("n h+r w+s c, r s c -> n h w c");
    DEPTHWISE_CONV_2D_NHWC_HWC_Q "linalg.depthwise_conv_2d_nhwc_hwc_q" =>
        quantized("n h+r w+s c, r s c, , -> n h w c");
    DEPTHWISE_CONV_2D_NHWC_HWCM "linalg.depthwise_conv_2d_nhwc_hwcm" =>
        convolution("n h+r w+s c, r s c m -> n h w c m");
    DEPTHWISE_CONV_2D_NHWC_HWCM_Q "linalg.depthwise_conv_2d_nhwc_hwcm_q" =>
        quantized("n h+r w+s c, r s c m, , -> n h w c m");
    DEPTHWISE_CONV_3D_NCDHW_CDHW "linalg.depthwise_conv_3d_ncdhw_cdhw" =>
        convolution("n c d+q h+r w+s, c q r s -> n c d h w");
    DEPTHWISE_CONV_3D_NDHWC_DHWC "linalg.depthwise_conv_3d_ndhwc_dhwc" =>
        convolution("n d+q h+r w+s c, q r s c -> n d h w c");
    DEPTHWISE_CONV_3D_NDHWC_DHWCM "linalg.depthwise_conv_3d_ndhwc_dhwcm" =>
        convolution("n d+q h+r w+s c, q r s c m -> n d h w c m");

    POOLING_NCW_MAX "linalg.pooling_ncw_max" => pooling(NCW, MaxSigned);
    POOLING_NCW_SUM "linalg.pooling_ncw_sum" => pooling(NCW, Add);
    POOLING_NWC_MAX "linalg.pooling_nwc_max" => pooling(NWC, MaxSigned);
    POOLING_NWC_MAX_UNSIGNED "linalg.pooling_nwc_max_unsigned" => pooling(NWC, MaxUnsigned);
    POOLING_NWC_MIN "linalg.pooling_nwc_min" => pooling(NWC, MinSigned);
    POOLING_NWC_MIN_UNSIGNED "linalg.pooling_nwc_min_unsigned" => pooling(NWC, MinUnsigned);
    POOLING_NWC_SUM "linalg.pooling_nwc_sum" => pooling(NWC, Add);
    POOLING_NCHW_MAX "linalg.pooling_nchw_max" => pooling(NCHW, MaxSigned);
    POOLING_NCHW_SUM "linalg.pooling_nchw_sum" => pooling(NCHW, Add);
    POOLING_NHWC_MAX "linalg.pooling_nhwc_max" => pooling(NHWC, MaxSigned);
    POOLING_NHWC_MAX_UNSIGNED "linalg.pooling_nhwc_max_unsigned" => pooling(NHWC, MaxUnsigned);
    POOLING_NHWC_MIN "linalg.pooling_nhwc_min" => pooling(NHWC, MinSigned);
    POOLING_NHWC_MIN_UNSIGNED "linalg.pooling_nhwc_min_unsigned" => pooling(NHWC, MinUnsigned);
    POOLING_NHWC_SUM "linalg.pooling_nhwc_sum" => pooling(NHWC, Add);
    POOLING_NDHWC_MAX "linalg.pooling_ndhwc_max" => pooling(NDHWC, MaxSigned);
    POOLING_NDHWC_MIN "linalg.pooling_ndhwc_min" => pooling(NDHWC, MinSigned);
    POOLING_NDHWC_SUM "linalg.pooling_ndhwc_sum" => pooling(NDHWC, Add);

    SOFTMAX "linalg.softmax" => op()
        .operands("input: tensor|memref, output: tensor|memref")
        .results("result: tensor*")
        .attrs("dimension: i64")
        .format("attr-dict `dimension` `(` $dimension `)` `ins` `(` typed($input) `)` \
                 `outs` `(` typed($output) `)` (`->` type($result)^)?")
        .verify(rules::softmax);
    /// Cuts some dimensions into tiles, whose elements become the last dimensions.
    PACK "linalg.pack" => packing()
        .operands("source: tensor, dest: tensor, padding_value: any?, inner_tiles: index*")
        .format("$source (`padding_value` `(` typed($padding_value)^ `)`)? \
                 (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos \
                 `inner_tiles` `=` custom<Indices>($inner_tiles, $static_inner_tiles) \
                 `into` $dest attr-dict `:` type($source) `->` type($dest)");
    UNPACK "linalg.unpack" => packing()
        .operands("source: tensor, dest: tensor, inner_tiles: index*")
        .format("$source \
                 (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos \
                 `inner_tiles` `=` custom<Indices>($inner_tiles, $static_inner_tiles) \
                 `into` $dest attr-dict `:` type($source) `->` type($dest)");
    WINOGRAD_FILTER_TRANSFORM "linalg.winograd_filter_transform" => winograd();
    WINOGRAD_INPUT_TRANSFORM "linalg.winograd_input_transform" => winograd();
    WINOGRAD_OUTPUT_TRANSFORM "linalg.winograd_output_transform" => winograd();
}
