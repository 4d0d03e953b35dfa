//! The `memref` dialect.

mod access;
pub(super) mod rules;
pub(super) mod view_rules;

pub use self::access::Access;
use crate::op_def::{AccessKind, OpDef, op, ops, pure, terminator};
use crate::{Attr, Ir, Op, Traits};

const HINTS: &str = "nontemporal: bool?, alignment: i64?";
const STATIC_LAYOUT: &str = "static_offsets: i64s, static_sizes: i64s, static_strides: i64s";

const fn allocation() -> OpDef {
    op().operands("dynamicSizes: index*, symbolOperands: index*")
        .results("memref: memref")
        .attrs("alignment: i64?")
        .is(Traits::ALLOCATES)
        .format("`(` $dynamicSizes `)` (`` `[` $symbolOperands^ `]`)? attr-dict `:` type($memref)")
        .verify(rules::allocation)
}

const fn view(operands: &'static str) -> OpDef {
    pure()
        .operands(operands)
        .results("result: memref")
        .is(Traits::VIEW)
}

const fn cast() -> OpDef {
    view("source: any-memref")
        .results("dest: any-memref")
        .format("$source attr-dict `:` type($source) `to` type($dest)")
}

ops! { MemRef;
    ALLOC "memref.alloc" => allocation();
    ALLOCA "memref.alloca" => allocation();
    REALLOC "memref.realloc" => op()
        .operands("source: memref, dynamicResultSize: index?")
        .results("result: memref")
        .attrs("alignment: i64?")
        .is(Traits::ALLOCATES)
        .accesses(&[(AccessKind::Read, "source"), (AccessKind::Free, "source")])
        .format("$source (`(` $dynamicResultSize^ `)`)? attr-dict `:` type($source) `to` \
                 type($result)")
        .verify(rules::realloc);
    DEALLOC "memref.dealloc" => op()
        .operands("memref: any-memref")
        .accesses(&[(AccessKind::Free, "memref")])
        .format("$memref attr-dict `:` type($memref)");
    ALLOCA_SCOPE "memref.alloca_scope" => op()
        .results("results: any*")
        .regions("bodyRegion: block")
        .is(Traits::KNOWN_EFFECTS.union(Traits::NO_REGION_ARGUMENTS))
        .ends_with(ALLOCA_SCOPE_RETURN)
        .format("custom<Results> $bodyRegion attr-dict")
        .verify(super::scf::rules::branches);
    ALLOCA_SCOPE_RETURN "memref.alloca_scope.return" => terminator()
        .operands("results: any*")
        .inside(&[ALLOCA_SCOPE])
        .format("attr-dict ($results^ `:` type($results))?");
    /// `initial_value` is absent in a declaration, and a unit for `uninitialized`.
    GLOBAL "memref.global" => op()
        .attrs("sym_name: name, sym_visibility: string?, type: type, initial_value: any?, \
                constant: unit?, alignment: i64?")
        .is(Traits::SYMBOL)
        .format("($sym_visibility^)? (`constant` $constant^)? $sym_name `:` $type \
                 custom<InitialValue> attr-dict")
        .verify(rules::global);
    GET_GLOBAL "memref.get_global" => pure()
        .results("result: memref")
        .attrs("name: flat-symbol")
        .format("$name `:` type($result) attr-dict")
        .verify(rules::get_global);
    LOAD "memref.load" => op()
        .operands("memref: memref, indices: index*")
        .results("result: element(memref)")
        .attrs(HINTS)
        .accesses(&[(AccessKind::Read, "memref")])
        .format("$memref `[` $indices `]` attr-dict `:` type($memref)")
        .verify(rules::indexed);
    STORE "memref.store" => op()
        .operands("value: element(memref), memref: memref, indices: index*")
        .attrs(HINTS)
        .accesses(&[(AccessKind::Write, "memref")])
        .format("$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)")
        .verify(rules::indexed);
    COPY "memref.copy" => op()
        .operands("source: any-memref, target: any-memref")
        .accesses(&[(AccessKind::Read, "source"), (AccessKind::Write, "target")])
        .format("$source `,` $target attr-dict `:` type($source) `to` type($target)")
        .verify(rules::copy);
    ATOMIC_RMW "memref.atomic_rmw" => op()
        .operands("value: element(memref), memref: memref, indices: index*")
        .results("result: element(memref)")
        .attrs("kind: AtomicRmwKind")
        .accesses(&[(AccessKind::Update, "memref")])
        .format("$kind $value `,` $memref `[` $indices `]` attr-dict `:` ` ` `(` type($value) `,` \
                 type($memref) `)` `->` type($result)")
        .verify(rules::atomic_rmw);
    GENERIC_ATOMIC_RMW "memref.generic_atomic_rmw" => op()
        .operands("memref: memref, indices: index*")
        .results("result: element(memref)")
        .regions("atomic_body: block")
        .accesses(&[(AccessKind::Update, "memref")])
        .ends_with(ATOMIC_YIELD)
        .format("$memref `[` $indices `]` `:` type($memref) $atomic_body attr-dict")
        .verify(rules::generic_atomic_rmw);
    ATOMIC_YIELD "memref.atomic_yield" => terminator()
        .operands("result: any")
        .inside(&[GENERIC_ATOMIC_RMW])
        .format("$result attr-dict `:` type($result)");
    PREFETCH "memref.prefetch" => op()
        .operands("memref: memref, indices: index*")
        .attrs("isWrite: bool, localityHint: i32, isDataCache: bool")
        .accesses(&[])
        .format("$memref `[` $indices `]` custom<PrefetchHints> attr-dict `:` type($memref)")
        .verify(rules::indexed);
    DMA_START "memref.dma_start" => op()
        .operands("operands: memref|index*")
        .format("custom<DmaStart>")
        .verify(rules::dma_start);
    DMA_WAIT "memref.dma_wait" => op()
        .operands("tagMemRef: memref, tagIndices: index*, numElements: index")
        .format("$tagMemRef `[` $tagIndices `]` `,` $numElements attr-dict `:` type($tagMemRef)")
        .verify(rules::indexed);
    DIM "memref.dim" => op()
        .operands("source: any-memref, index: index")
        .results("result: index")
        .is(Traits::PARTIAL)
        .format("attr-dict $source `,` $index `:` type($source)")
        .verify(rules::dim);
    RANK "memref.rank" => pure()
        .operands("memref: any-memref")
        .results("result: index")
        .format("$memref attr-dict `:` type($memref)");
    EXTRACT_ALIGNED_POINTER_AS_INDEX "memref.extract_aligned_pointer_as_index" => pure()
        .operands("source: any-memref")
        .results("aligned_pointer: index")
        .format("$source `:` type($source) `->` type(results) attr-dict");
    /// After the offset come the sizes, then the strides.
    EXTRACT_STRIDED_METADATA "memref.extract_strided_metadata" => view("source: memref")
        .results("base_buffer: memref, offset: index, extents: index*")
        .format("$source `:` type($source) `->` type(results) attr-dict")
        .verify(view_rules::strided_metadata);
    ASSUME_ALIGNMENT "memref.assume_alignment" => view("memref: memref")
        .results("result: same(memref)")
        .attrs("alignment: i32")
        .format("$memref `,` $alignment attr-dict `:` type($memref)");
    DISTINCT_OBJECTS "memref.distinct_objects" => op()
        .operands("operands: memref*")
        .results("results: each(operands)*")
        .format("$operands attr-dict `:` type($operands)");
    CAST "memref.cast" => cast().verify(view_rules::cast);
    MEMORY_SPACE_CAST "memref.memory_space_cast" => cast().verify(view_rules::memory_space_cast);
    SUBVIEW "memref.subview" => view("source: memref, offsets: index*, sizes: index*, \
        strides: index*")
        .attrs(STATIC_LAYOUT)
        .format("$source `` custom<Indices>($offsets, $static_offsets) custom<Indices>($sizes, \
                 $static_sizes) custom<Indices>($strides, \
                 $static_strides) attr-dict `:` type($source) `to` type($result)")
        .verify(view_rules::subview);
    REINTERPRET_CAST "memref.reinterpret_cast"
        => view("source: any-memref, offsets: index*, sizes: index*, strides: index*")
        .attrs(STATIC_LAYOUT)
        .format("$source `to` `offset` `` `:` custom<Indices>($offsets, $static_offsets) \
                 `,` `sizes` `` `:` custom<Indices>($sizes, $static_sizes) \
                 `,` `strides` `` `:` custom<Indices>($strides, $static_strides) \
                 attr-dict `:` type($source) `to` type($result)")
        .verify(view_rules::reinterpret_cast);
    COLLAPSE_SHAPE "memref.collapse_shape" => view("src: memref")
        .attrs("reassociation: [[i64]]")
        .format("$src $reassociation attr-dict `:` type($src) `into` type($result)")
        .verify(view_rules::collapse_shape);
    EXPAND_SHAPE "memref.expand_shape" => view("src: memref, output_shape: index*")
        .attrs("reassociation: [[i64]], static_output_shape: i64s")
        .format("$src $reassociation `output_shape` custom<Indices>($output_shape, \
                 $static_output_shape) attr-dict `:` type($src) `into` type($result)")
        .verify(view_rules::expand_shape);
    RESHAPE "memref.reshape" => op()
        .operands("source: any-memref, shape: memref")
        .results("result: any-memref")
        .is(Traits::VIEW)
        .accesses(&[(AccessKind::Read, "shape")])
        .format("$source `(` $shape `)` attr-dict `:` functional-type(operands, results)")
        .verify(view_rules::reshape);
    TRANSPOSE "memref.transpose" => view("in: memref")
        .attrs("permutation: map")
        .format("$in custom<Permutation> attr-dict `:` type($in) `to` type($result)")
        .verify(view_rules::transpose);
    VIEW "memref.view" => view("source: memref, byte_shift: index, sizes: index*")
        .format("$source `[` $byte_shift `]` `` `[` $sizes `]` attr-dict `:` type($source) `to` \
                 type($result)")
        .verify(view_rules::view);
}

/// The dimensions of its source that a `memref.subview` keeps. It drops only dimensions of size 1,
/// and it makes no difference which of several.
pub fn kept_dimensions(ir: &Ir, subview: Op) -> Vec<usize> {
    let shape = ir.ty(ir.result(subview)).shape().expect("it is ranked");

    let sizes = ir
        .attr(subview, "static_sizes")
        .and_then(Attr::as_dense_array);
    super::tensor::kept_dimensions(sizes.expect("the row requires it"), &shape)
}
