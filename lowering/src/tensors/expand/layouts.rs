//! The ops that move elements to other positions: reshapes, pads, concatenations and packs.

use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::{arith, tensor};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Type, Value, Values};

use super::{call_body, require_equal, slices, stated_or};
use crate::tensors::generate::{Generate, dynamic_sizes, read, reshape, sizes};

/// A concatenation of more tensors is not one choice among them, but a copy of each.
const MOST_CHOICES: usize = 4;

pub(super) fn any_reshape(b: &mut Builder, op: Op, ty: Type) -> Value {
    let source = b.operand(op, 0);
    let new_sizes: Values = match b.kind(op) {
        tensor::EXPAND_SHAPE => b.mixed_list(op, "static_output_shape", "output_shape"),
        tensor::COLLAPSE_SHAPE => {
            let groups = b.attr(op, "reassociation").and_then(Attr::as_array);
            let groups = groups.expect("the row requires it").iter();
            let lengths: Vec<usize> = groups.filter_map(|it| Some(it.as_array()?.len())).collect();
            let mut old = sizes(b, source).into_iter();
            let product = |length| b.product(old.by_ref().take(length));
            lengths.into_iter().map(product).collect()
        }
        _ => {
            let listed = b.named_operand(op, "shape");
            let size = |(dimension, stated): (i64, Option<i64>)| match stated {
                Some(stated) => b.index(stated),
                None => {
                    let dimension = b.index(dimension);
                    let size = read(b, listed, &[dimension]);
                    let size = b.with_signedness(size, b.ty(size).signless());
                    b.as_index(size)
                }
            };
            (0..)
                .zip(ty.shape().expect("it is ranked"))
                .map(size)
                .collect()
        }
    };
    let new_sizes = stated_or(b, op, ty, &new_sizes);
    if b.ty(source).shape().is_some() {
        let old_sizes = sizes(b, source);
        let before = b.product(old_sizes);
        let after = b.product(new_sizes.clone());
        require_equal(b, op, before, after);
    }
    reshape(b, source, &new_sizes, ty)
}

/// The element of `source` at `subscripts` if all `conditions` hold, and otherwise the padding.
fn read_or(
    b: &mut Builder,
    conditions: Values,
    source: Value,
    subscripts: &[Value],
    padding: impl FnOnce(&mut Builder) -> Value,
) -> Value {
    if conditions.is_empty() {
        return read(b, source, subscripts);
    }
    let is_inside = b.all(conditions);
    let element = b.ty(source).element();
    b.if_value(is_inside, element, |b| read(b, source, subscripts), padding)
}

pub(super) fn pad(b: &mut Builder, op: Op, ty: Type) -> Value {
    let source = b.named_operand(op, "source");
    let low = b.mixed_list(op, "static_low", "low");
    let high = b.mixed_list(op, "static_high", "high");
    let inner = sizes(b, source);
    let ends: Values = (0..inner.len())
        .map(|at| b.add(low[at], inner[at]))
        .collect();
    let outer: Values = (0..inner.len())
        .map(|at| b.add(ends[at], high[at]))
        .collect();
    let outer = stated_or(b, op, ty, &outer);
    Generate::tensor(b, op, &outer, ty, |b, position| {
        let adds = |b: &Builder, padding| b.constant_int(padding).is_none_or(|it| it > 0);
        let mut subscripts = Values::new();
        let mut conditions = Values::new();
        for (at, &index) in position.iter().enumerate() {
            let subscript = b.sub(index, low[at]);
            subscripts.push(subscript);
            if adds(b, low[at]) {
                conditions.push(b.cmpi_int(IntPredicate::Sge, subscript, 0));
            }
            if adds(b, high[at]) {
                conditions.push(b.cmpi(IntPredicate::Slt, subscript, inner[at]));
            }
        }
        read_or(b, conditions, source, &subscripts, |b| {
            call_body(b, op, position)
        })
    })
}

pub(super) fn concat(b: &mut Builder, op: Op, ty: Type) -> Value {
    let along = b.get::<i64>(op, "dim").expect("the row requires it") as usize;
    let inputs = Values::from(b.operands(op));
    let mut whole = sizes(b, inputs[0]);
    let mut length = b.index(0);
    let mut parts = Vec::new();
    for &input in &inputs {
        parts.push((input, length));
        for (dimension, size) in sizes(b, input).into_iter().enumerate() {
            if dimension == along {
                length = b.add(length, size);
            } else {
                require_equal(b, op, whole[dimension], size);
            }
        }
    }
    whole[along] = length;
    let whole = stated_or(b, op, ty, &whole);
    if parts.len() <= MOST_CHOICES {
        return Generate::tensor(b, op, &whole, ty, |b, position| {
            choose(b, &parts, along, position)
        });
    }

    let mut result = b.op(tensor::EMPTY, &dynamic_sizes(ty, &whole), ty);
    for (input, start) in parts {
        let mut offsets = vec![0; whole.len()];
        offsets[along] = DYNAMIC;
        let input_sizes = sizes(b, input);
        let shape = b.ty(input).shape().expect("it is ranked");
        let groups = [
            ("source", &[input][..]),
            ("dest", &[result]),
            ("offsets", &[start]),
            ("sizes", &dynamic_sizes(b.ty(input), &input_sizes)),
        ];
        let static_sizes = shape.iter().map(|size| size.unwrap_or(DYNAMIC));
        let insertion = NewOp::new(tensor::INSERT_SLICE)
            .groups(&groups)
            .attr("static_offsets", Attr::i64_array(offsets))
            .attr("static_sizes", Attr::i64_array(static_sizes))
            .attr("static_strides", Attr::i64_array(vec![1; whole.len()]));
        let insertion = b.insert(insertion.result(ty));
        slices::generate_source(b, insertion);
        result = b.result(insertion);
    }
    result
}

/// The element at `position` among `parts`, each of which is a tensor and where it starts.
fn choose(b: &mut Builder, parts: &[(Value, Value)], along: usize, position: &[Value]) -> Value {
    let (input, start) = parts[0];
    let read_first = |b: &mut Builder| {
        let mut subscripts = Values::from(position);
        subscripts[along] = b.sub(position[along], start);
        read(b, input, &subscripts)
    };
    let Some(&(_, next)) = parts.get(1) else {
        return read_first(b);
    };
    let is_in_first = b.cmpi(IntPredicate::Slt, position[along], next);
    let element = b.ty(input).element();
    b.if_value(is_in_first, element, read_first, |b| {
        choose(b, &parts[1..], along, position)
    })
}

fn dimensions(ir: &Ir, op: Op, name: &str) -> Vec<usize> {
    let listed = ir.attr(op, name).and_then(Attr::as_dense_array);
    listed
        .unwrap_or_default()
        .iter()
        .map(|&it| it as usize)
        .collect()
}

/// For each outer dimension of the packed tensor, the dimension of the plain one that it stands for.
fn outer_order(ir: &Ir, op: Op, rank: usize) -> Vec<usize> {
    let order = dimensions(ir, op, "outer_dims_perm");
    if order.is_empty() {
        (0..rank).collect()
    } else {
        order
    }
}

pub(super) fn pack(b: &mut Builder, op: Op, ty: Type) -> Value {
    let source = b.named_operand(op, "source");
    let padding = b.operand_group(op, "padding_value").first().copied();
    let tiles = b.mixed_list(op, "static_inner_tiles", "inner_tiles");
    let plain = sizes(b, source);
    let packed = sizes(b, b.named_operand(op, "dest"));
    Generate::tensor(b, op, &packed, ty, |b, position| {
        let (outer, inner) = position.split_at(plain.len());
        let mut subscripts = Values::from(outer);
        for (dimension, &index) in outer_order(b, op, plain.len()).into_iter().zip(outer) {
            subscripts[dimension] = index;
        }
        let mut conditions = Values::new();
        for (at, dimension) in dimensions(b, op, "inner_dims_pos").into_iter().enumerate() {
            let start = b.mul(subscripts[dimension], tiles[at]);
            subscripts[dimension] = b.add(start, inner[at]);
            if padding.is_some() {
                conditions.push(b.cmpi(IntPredicate::Slt, subscripts[dimension], plain[dimension]));
            }
        }
        read_or(b, conditions, source, &subscripts, |_| {
            padding.expect("there are conditions only with padding")
        })
    })
}

pub(super) fn unpack(b: &mut Builder, op: Op, ty: Type) -> Value {
    let source = b.named_operand(op, "source");
    let tiles = b.mixed_list(op, "static_inner_tiles", "inner_tiles");
    let plain = sizes(b, b.named_operand(op, "dest"));
    Generate::tensor(b, op, &plain, ty, |b, position| {
        let mut outer = Values::from(position);
        let mut inner = Values::new();
        for (dimension, &tile) in dimensions(b, op, "inner_dims_pos").into_iter().zip(&tiles) {
            outer[dimension] = b.binary(arith::DIVUI, position[dimension], tile);
            inner.push(b.binary(arith::REMUI, position[dimension], tile));
        }
        let order = outer_order(b, op, plain.len()).into_iter();
        let subscripts: Values = order
            .map(|dimension| outer[dimension])
            .chain(inner)
            .collect();
        read(b, source, &subscripts)
    })
}
