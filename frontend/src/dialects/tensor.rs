//! The `tensor` dialect. A tensor is a value, like a number: an op that seems to change one gives
//! another.

pub(super) mod rules;

use super::scf;
use crate::Traits;
use crate::op_def::{OpDef, op, ops, pure, terminator};

const STATIC_SLICE: &str = "static_offsets: i64s, static_sizes: i64s, static_strides: i64s";

/// An op that only computes its results, but is undefined for subscripts out of bounds.
const fn partial() -> OpDef {
    op().is(Traits::PARTIAL)
}

const fn cast() -> OpDef {
    pure()
        .operands("source: any-tensor")
        .results("dest: any-tensor")
        .format("$source attr-dict `:` type($source) `to` type($dest)")
        .verify(rules::cast)
}

const fn inserting_slice(base: OpDef) -> OpDef {
    base.operands("source: tensor, dest: tensor, offsets: index*, sizes: index*, strides: index*")
        .attrs(STATIC_SLICE)
        .format(
            "$source `into` $dest `` custom<Indices>($offsets, $static_offsets) \
         custom<Indices>($sizes, $static_sizes) custom<Indices>($strides, $static_strides) \
         attr-dict `:` type($source) `into` type($dest)",
        )
        .verify(rules::slice)
}

ops! { Tensor;
    EMPTY "tensor.empty" => pure()
        .operands("dynamicSizes: index*")
        .results("result: tensor")
        .format("`(` $dynamicSizes `)` attr-dict `:` type($result)")
        .verify(rules::sized);
    SPLAT "tensor.splat" => pure()
        .operands("input: element(result), dynamicSizes: index*")
        .results("result: tensor")
        .format("$input (`[` $dynamicSizes^ `]`)? attr-dict `:` type($result)")
        .verify(rules::sized);
    FROM_ELEMENTS "tensor.from_elements" => pure()
        .operands("elements: element(result)*")
        .results("result: tensor")
        .format("$elements attr-dict `:` type($result)")
        .verify(rules::from_elements);
    GENERATE "tensor.generate" => partial()
        .operands("dynamicSizes: index*")
        .results("result: tensor")
        .regions("body: block")
        .ends_with(YIELD)
        .format("$dynamicSizes $body attr-dict `:` type($result)")
        .verify(rules::generate);
    YIELD "tensor.yield" => terminator()
        .operands("value: any")
        .inside(&[GENERATE, PAD])
        .format("$value attr-dict `:` type($value)");

    DIM "tensor.dim" => partial()
        .operands("source: any-tensor, index: index")
        .results("result: index")
        .format("attr-dict $source `,` $index `:` type($source)")
        .verify(rules::dim);
    RANK "tensor.rank" => pure()
        .operands("tensor: any-tensor")
        .results("result: index")
        .format("$tensor attr-dict `:` type($tensor)");

    EXTRACT "tensor.extract" => partial()
        .operands("tensor: tensor, indices: index*")
        .results("result: element(tensor)")
        .format("$tensor `[` $indices `]` attr-dict `:` type($tensor)")
        .verify(rules::indexed);
    INSERT "tensor.insert" => partial()
        .operands("scalar: element(dest), dest: tensor, indices: index*")
        .results("result: same(dest)")
        .format("$scalar `into` $dest `[` $indices `]` attr-dict `:` type($dest)")
        .verify(rules::indexed);
    EXTRACT_SLICE "tensor.extract_slice" => partial()
        .operands("source: tensor, offsets: index*, sizes: index*, strides: index*")
        .results("result: tensor")
        .attrs(STATIC_SLICE)
        .format("$source `` custom<Indices>($offsets, $static_offsets) \
                 custom<Indices>($sizes, $static_sizes) \
                 custom<Indices>($strides, $static_strides) \
                 attr-dict `:` type($source) `to` type($result)")
        .verify(rules::slice);
    INSERT_SLICE "tensor.insert_slice" => inserting_slice(partial()).results("result: same(dest)");
    PARALLEL_INSERT_SLICE "tensor.parallel_insert_slice" => inserting_slice(op())
        .inside(&[scf::FORALL_IN_PARALLEL]);
    GATHER "tensor.gather" => partial()
        .operands("source: tensor, indices: tensor")
        .results("result: tensor")
        .attrs("gather_dims: i64s, unique: unit?")
        .format("$source `[` $indices `]` `gather_dims` `(` $gather_dims `)` (`unique` $unique^)? \
                 attr-dict `:` functional-type(operands, results)")
        .verify(rules::gather_or_scatter);
    SCATTER "tensor.scatter" => partial()
        .operands("source: tensor, dest: tensor, indices: tensor")
        .results("result: same(dest)")
        .attrs("scatter_dims: i64s, unique: unit")
        .format("$source `into` $dest `[` $indices `]` `scatter_dims` `(` $scatter_dims `)` \
                 (`unique` $unique^)? attr-dict `:` functional-type(operands, results)")
        .verify(rules::gather_or_scatter);

    CAST "tensor.cast" => cast();
    BITCAST "tensor.bitcast" => cast();
    COLLAPSE_SHAPE "tensor.collapse_shape" => pure()
        .operands("src: tensor")
        .results("result: tensor")
        .attrs("reassociation: [[i64]]")
        .format("$src $reassociation attr-dict `:` type($src) `into` type($result)")
        .verify(rules::collapse_shape);
    EXPAND_SHAPE "tensor.expand_shape" => partial()
        .operands("src: tensor, output_shape: index*")
        .results("result: tensor")
        .attrs("reassociation: [[i64]], static_output_shape: i64s")
        .format("$src $reassociation `output_shape` custom<Indices>($output_shape, \
                 $static_output_shape) attr-dict `:` type($src) `into` type($result)")
        .verify(rules::expand_shape);
    RESHAPE "tensor.reshape" => partial()
        .operands("source: any-tensor, shape: tensor")
        .results("result: any-tensor")
        .format("$source `(` $shape `)` attr-dict `:` functional-type(operands, results)")
        .verify(rules::reshape);
    CONCAT "tensor.concat" => partial()
        .operands("inputs: tensor*")
        .results("result: tensor")
        .attrs("dim: i64")
        .format("`dim` `(` $dim `)` $inputs attr-dict `:` functional-type(operands, results)")
        .verify(rules::concat);
    PAD "tensor.pad" => partial()
        .operands("source: tensor, low: index*, high: index*")
        .results("result: tensor")
        .attrs("static_low: i64s, static_high: i64s, nofold: unit?")
        .regions("region: block")
        .ends_with(YIELD)
        .format("$source (`nofold` $nofold^)? `low` `` custom<Indices>($low, $static_low) \
                 `high` `` custom<Indices>($high, $static_high) $region attr-dict \
                 `:` type($source) `to` type($result)")
        .verify(rules::pad);
}

/// The dimensions of a slice with these static `sizes` that a tensor of `shape` has. It lacks only
/// dimensions of size 1, and it makes no difference which of several.
pub fn kept_dimensions(sizes: &[i64], shape: &[Option<i64>]) -> Vec<usize> {
    let shape = shape
        .iter()
        .map(|size| size.unwrap_or(crate::attr::DYNAMIC));
    let mut shape = shape.peekable();
    (0..sizes.len())
        .filter(|&dimension| shape.next_if_eq(&sizes[dimension]).is_some())
        .collect()
}
