//! The ops of IREE's `iree_linalg_ext` dialect that its importer of StableHLO leaves among
//! `linalg`, which has no way to say them. They are read only on tensors.
//!
//! As in `linalg`, the last operands are the *outputs*, and each has a result of its type.

pub(super) mod rules;

use crate::Traits;
use crate::op_def::{OpDef, op, ops, yielding};

/// An op with outputs, whose region works on their elements.
pub(super) const fn with_region() -> OpDef {
    op().results("results: tensor*")
        .regions("region: block")
        .is(Traits::PARTIAL)
        .is(Traits::SHOWS_TERMINATOR)
}

pub(super) const SCAN_FORMAT: &str = "attr-dict `dimension` `(` $dimension `)` \
    `inclusive` `(` $inclusive `)` `ins` `(` typed($inputs) `)` `outs` `(` typed($outputs) `)` \
    $region `->` type($results)";

ops! { IreeLinalgExt;
    /// Combines slices of the output with updates. The inputs are the updates, the indices of
    /// their slices, and perhaps a mask. The region takes an update and the old element.
    SCATTER "iree_linalg_ext.scatter" => with_region()
        .operands("inputs: tensor*, outputs: tensor")
        .attrs("dimension_map: i64s, unique_indices: bool")
        .ends_with(YIELD)
        .format("attr-dict `dimension_map` `=` $dimension_map \
                 `unique_indices` `(` $unique_indices `)` `ins` `(` typed($inputs) `)` \
                 `outs` `(` typed($outputs) `)` $region `->` type($results)")
        .verify(rules::scatter);
    /// Gives the running totals along a dimension, and the last of them. Unless it is `inclusive`,
    /// a total starts from the second output, and leaves out the element at its own place.
    SCAN "iree_linalg_ext.scan" => with_region()
        .operands("inputs: tensor, outputs: tensor*")
        .attrs("dimension: i64, inclusive: bool")
        .ends_with(YIELD)
        .format(SCAN_FORMAT)
        .verify(rules::scan);
    /// Puts its inputs, or without any its outputs, in one order along a dimension. The region
    /// takes a pair of elements of each, and says whether the first of the pairs come first.
    SORT "iree_linalg_ext.sort" => with_region()
        .operands("inputs: tensor*, outputs: tensor*")
        .attrs("dimension: i64, is_stable: bool?")
        .ends_with(YIELD)
        .format("attr-dict `dimension` `(` $dimension `)` (`is_stable` `(` $is_stable^ `)`)? \
                 (`ins` `(` typed($inputs)^ `)`)? `outs` `(` typed($outputs) `)` \
                 $region `->` type($results)")
        .verify(rules::sort);
    /// The first few that a sort of the input and the outputs together would give, with their
    /// indices. Those of the input are a second input, or else its positions.
    TOPK "iree_linalg_ext.topk" => with_region()
        .operands("inputs: tensor*, values: tensor, indices: tensor")
        .attrs("dimension: i64")
        .ends_with(YIELD)
        .format("attr-dict `dimension` `(` $dimension `)` `ins` `(` typed($inputs) `)` \
                 `outs` `(` $values `,` $indices `:` type($values) `,` type($indices) `)` \
                 $region `->` type($results)")
        .verify(rules::top);
    /// One stage of a radix-2 Fourier transform along the last dimension.
    FFT "iree_linalg_ext.fft" => op()
        .operands("stage: index, cosines: tensor?, sines: tensor?, real: tensor, imaginary: tensor")
        .results("results: tensor*")
        .is(Traits::PARTIAL)
        .format("attr-dict `ins` `(` $stage `,` $cosines `,` $sines \
                 `:` type($stage) `,` type($cosines) `,` type($sines) `)` \
                 `outs` `(` $real `,` $imaginary `:` type($real) `,` type($imaginary) `)` \
                 `:` type($results)")
        .verify(rules::fft);
    YIELD "iree_linalg_ext.yield" => yielding();
}
