//! A typed view of the structured ops, named or not.

use super::{BROADCAST, GENERIC, MAP, REDUCE, TRANSPOSE};
use crate::affine::{AffineExpr, AffineMap, AffineOp};
use crate::{Attr, Ir, Op, OpKind, Value};

/// An op that stands for a nest of loops. Its operands are its inputs and then its outputs, and its
/// body has an argument for each.
#[derive(Clone, Copy, Debug)]
pub struct Structured(pub Op);

impl Structured {
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        let kind = ir.kind(op);
        let is_structured =
            matches!(kind, GENERIC | MAP | REDUCE) || kind.def().definition.is_some();
        is_structured.then_some(Self(op))
    }

    pub fn inputs(self, ir: &Ir) -> &[Value] {
        ir.operand_group(self.0, "inputs")
    }

    pub fn outputs(self, ir: &Ir) -> &[Value] {
        ir.operand_group(self.0, "outputs")
    }

    /// For each operand, its subscripts as a function of the loops' induction variables.
    pub fn maps(self, ir: &Ir) -> Vec<AffineMap> {
        let op = self.0;
        if let Some(maps) = ir.attr(op, "indexing_maps").and_then(Attr::as_array)
            && ir.kind(op).signature().attr("indexing_maps").is_some()
        {
            let maps = maps.iter().filter_map(Attr::as_affine_map);
            return maps.cloned().collect();
        }
        if let Some(definition) = ir.kind(op).def().definition
            && !definition.subscripts.is_empty()
        {
            return maps_of_row(definition.subscripts, |name, window| {
                ir.kind(op).signature().attr(name)?;
                ir.attr(op, name)?.dense_elements().nth(window)
            });
        }

        let rank_of = |value| match ir.ty(value) {
            ty if ty.as_vector().is_some() => None,
            ty => Some(ty.shape()?.len()),
        };
        let loops = ir.operands(op).iter().filter_map(|&it| rank_of(it)).max();
        let loops = loops.unwrap_or(0);
        let listed = |name| ir.attr(op, name).and_then(Attr::as_dense_array);
        let map_of = |(number, &operand): (usize, &Value)| {
            let is_input = number < self.inputs(ir).len();
            let mut dims: Vec<i64> = (0..loops as i64).collect();
            match (ir.kind(op), is_input) {
                _ if rank_of(operand).is_none() => dims.clear(),
                (BROADCAST, true) | (REDUCE, false) => {
                    let dropped = listed("dimensions").expect("the row requires it");
                    dims.retain(|dim| !dropped.contains(dim));
                }
                (TRANSPOSE, false) => {
                    dims = listed("permutation").expect("the row requires it").to_vec();
                }
                _ => {}
            }
            let results = dims.into_iter().map(|dim| AffineExpr::Dim(dim as u32));
            map(loops, results.collect())
        };
        ir.operands(op).iter().enumerate().map(map_of).collect()
    }
}

/// The `indexing_maps` of a named op whose text leaves them out. `operands` counts them all, and
/// `rank` is that of the output.
pub(crate) fn default_maps(kind: OpKind, operands: usize, rank: usize) -> Attr {
    let maps = match kind.def().definition.map_or("", |it| it.subscripts) {
        "" => vec![AffineMap::minor_identity(rank, rank); operands],
        subscripts => maps_of_row(subscripts, |_, _| None),
    };
    let maps = maps.into_iter().map(|map| Attr::AffineMap(map.into()));
    Attr::Array(maps.collect())
}

/// Reads the notation of [`Definition::subscripts`](super::Definition::subscripts). `factor` gives
/// the `strides` or `dilations` of each window.
fn maps_of_row(text: &str, factor: impl Fn(&str, usize) -> Option<u64>) -> Vec<AffineMap> {
    let (order, text) = text.split_once(':').unwrap_or(("", text));
    let (inputs, output) = text.split_once("->").expect("a row has an output");
    let operands: Vec<&str> = inputs.split(',').chain([output]).collect();
    // A window's own loop is named again by the filter, which sets the order of the sum.
    let mut loops: Vec<&str> = order.split_whitespace().collect();
    for name in operands.iter().rev().flat_map(|it| it.split_whitespace()) {
        if !name.contains('+') && !loops.contains(&name) {
            loops.push(name);
        }
    }
    let scaled = |name: &str, factor: Option<u64>| {
        let position = loops.iter().position(|&it| it == name);
        let position = position.expect("each loop is a whole subscript somewhere");
        let dim = AffineExpr::Dim(position as u32);
        match factor {
            None | Some(1) => dim,
            Some(factor) => {
                let sides = [dim, AffineExpr::Const(factor as i64)];
                AffineExpr::Binary(AffineOp::Mul, sides.into())
            }
        }
    };
    let map_of = |subscripts: &&str| {
        let mut window = 0;
        let expr = |subscript: &str| {
            let Some((outer, inner)) = subscript.split_once('+') else {
                return scaled(subscript, None);
            };
            let sides = [
                scaled(outer, factor("strides", window)),
                scaled(inner, factor("dilations", window)),
            ];
            window += 1;
            AffineExpr::Binary(AffineOp::Add, sides.into())
        };
        map(
            loops.len(),
            subscripts.split_whitespace().map(expr).collect(),
        )
    };
    operands.iter().map(map_of).collect()
}

fn map(loops: usize, results: Vec<AffineExpr>) -> AffineMap {
    AffineMap {
        dims: loops as u32,
        symbols: 0,
        results,
    }
}
