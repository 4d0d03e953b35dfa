//! The irregular syntax of `arith`, `memref` and `vector`, and the attributes of the smaller
//! dialects.

use super::shared::*;
use super::{Args, DialectSyntax, directive};
use crate::affine::AffineMap;
use crate::enums::{FromAttr, ITERATOR_TYPE, IteratorType, Punctuation};
use crate::parse::Parser;
use crate::print::{Dictionary, Entry, Printer};
use crate::types::VectorType;
use crate::{Attr, Diagnostic, Result, Type, TypeKind};

pub(super) static SYNTAX: DialectSyntax = DialectSyntax {
    prefixes: &["arith", "complex", "gangplank", "index", "ub", "vector"],
    carried: &["complex.number", "ub.poison"],
    directives: &[
        directive("SelectTypes", parse_select_types, print_select_types),
        directive(
            "Indices",
            |p, args| parse_mixed(p, "[]", args[0], args[1]),
            |p, args| print_mixed(p, "[]", args[0], args[1]),
        ),
        directive("InitialValue", parse_initial_value, print_initial_value),
        directive("Permutation", parse_permutation, print_permutation),
        directive("PrefetchHints", parse_prefetch_hints, print_prefetch_hints),
        directive("DmaStart", parse_dma_start, print_dma_start),
        directive("LoneNewline", |_, _| Ok(()), print_lone_newline),
        directive("ShuffleResult", infer_shuffle, |_, _| {}),
        directive("OuterProductResult", infer_outer_product, |_, _| {}),
        directive(
            "ContractionTraits",
            parse_contraction_traits,
            print_contraction_traits,
        ),
        directive("Masked", parse_masked, print_masked),
        directive(
            "ReadTypes",
            |p, _| parse_transfer(p, READ),
            |p, _| print_transfer(p, READ),
        ),
        directive(
            "WriteTypes",
            |p, _| parse_transfer(p, WRITE),
            |p, _| print_transfer(p, WRITE),
        ),
    ],
    parse_attr: |p, name| {
        (name == "gangplank.expr")
            .then(|| p.within("<>", parse_expr))
            .transpose()
    },
    ..DialectSyntax::NONE
};

fn parse_expr(p: &mut Parser) -> Result<Attr> {
    let loc = p.loc();
    let text = p.string()?;
    Ok(Attr::Expr(
        text.parse::<gangplank_abi::Expr>()
            .map_err(|problem| Diagnostic::new(loc, problem))?
            .into(),
    ))
}

fn parse_select_types(p: &mut Parser, _: Args) -> Result<()> {
    let first = p.ty()?;
    let (condition, result) = if p.eat(",") {
        (first, p.ty()?)
    } else {
        (Type::I1, first)
    };
    p.add_types("condition", &[condition]);
    p.add_types("result", &[result]);
    Ok(())
}

fn print_select_types(p: &mut Printer, _: Args) {
    let operands = p.ir.operands(p.op);
    p.types_of(&operands[usize::from(p.ir.ty(operands[0]) == Type::I1)..2]);
}

/// The elements have the shape of the global, as a tensor.
fn parse_initial_value(p: &mut Parser, _: Args) -> Result<()> {
    if !p.eat("=") {
        return Ok(());
    }
    let memref = p
        .get("type")
        .and_then(Attr::as_type)
        .and_then(Type::as_memref);
    let memref = memref.ok_or_else(|| p.op_error("needs a memref type of static shape"))?;
    let ty = Type::new(TypeKind::Tensor {
        shape: Some(memref.shape.clone()),
        element: memref.element,
        encoding: None,
    });
    let value = if p.eat("uninitialized") {
        Attr::Unit
    } else {
        p.elements_of_type(ty)?
    };
    p.set("initial_value", value);
    Ok(())
}

fn print_initial_value(p: &mut Printer, _: Args) {
    match p.take("initial_value") {
        Some(Attr::Unit) => p.item("= uninitialized"),
        Some(value) => p.item(format_args!("= {}", value.without_type())),
        None => {}
    }
}

fn parse_permutation(p: &mut Parser, _: Args) -> Result<()> {
    p.affine_map()
        .map(|map| p.set("permutation", Attr::AffineMap(map.into())))
}

fn print_permutation(p: &mut Printer, _: Args) {
    if let Some(map) = p.take("permutation").and_then(Attr::as_affine_map) {
        p.item(map);
    }
}

fn parse_prefetch_hints(p: &mut Parser, _: Args) -> Result<()> {
    let either = |p: &mut Parser, name, yes, no| {
        p.expect(",")?;
        let value = p.eat(yes);
        p.set(name, Attr::bool(value));
        if value || p.eat(no) {
            Ok(())
        } else {
            Err(p.expected(format_args!("'{yes}' or '{no}'")))
        }
    };
    either(p, "isWrite", "write", "read")?;
    p.expect(",")?;
    p.expect("locality")?;
    p.within("<>", |p| p.read_attr("localityHint"))?;
    either(p, "isDataCache", "data", "instr")
}

fn print_prefetch_hints(p: &mut Printer, _: Args) {
    let [write, locality, data] = ["isWrite", "localityHint", "isDataCache"]
        .map(|name| p.take(name).and_then(Attr::as_int).unwrap_or(0));
    let access = if write != 0 { "write" } else { "read" };
    let cache = if data != 0 { "data" } else { "instr" };
    p.raw(format_args!(", {access}, locality<{locality}>, {cache}"));
}

/// The optional `, %stride, %elements_per_stride` of a DMA. Gives how many operands that was.
pub(super) fn parse_stride(p: &mut Parser) -> Result<usize> {
    Ok(if p.eat(",") {
        p.separated(|p| p.read_operand("operands"))?.len()
    } else {
        0
    })
}

/// `: type, type`, for `operands` that are memrefs, each followed by the given number of indices.
pub(super) fn parse_memref_types(p: &mut Parser, index_counts: &[usize]) -> Result<()> {
    for (position, &count) in index_counts.iter().enumerate() {
        p.expect(if position == 0 { ":" } else { "," })?;
        p.read_type("operands")?;
        p.add_types("operands", &vec![Type::INDEX; count]);
    }
    Ok(())
}

fn parse_dma_start(p: &mut Parser, _: Args) -> Result<()> {
    let indexed = |p: &mut Parser| {
        p.read_operand("operands")
            .and_then(|()| p.read_operands("[]", "operands"))
    };
    let source = indexed(p)?;
    p.expect(",")?;
    let destination = indexed(p)?;
    p.expect(",")?;
    p.read_operand("operands")?;
    p.expect(",")?;
    let tag = indexed(p)? + parse_stride(p)?;
    p.read_attr_dict(false)?;
    parse_memref_types(p, &[source, destination + 1, tag])
}

fn print_dma_start(p: &mut Printer, _: Args) {
    let mut rest = p.group("operands");
    let mut memrefs = Vec::new();
    while let Some((&first, others)) = rest.split_first() {
        p.value(first);
        rest = others;
        if let Some(memref) = p.ir.ty(first).as_memref() {
            memrefs.push(first);
            p.values_in("[]", rest.split_off(..memref.rank()).unwrap_or_default());
        }
        if !rest.is_empty() {
            p.token(",");
        }
    }
    p.attr_dict(false);
    p.token(":");
    p.types_of(&memrefs);
}

/// A `vector.print` with nothing after it would take the results of the next op for its operand.
fn print_lone_newline(p: &mut Printer, _: Args) {
    let ir = p.ir;
    let op = p.op;
    if ir.operands(op).is_empty()
        && ir.attr(op, "stringLiteral").is_none()
        && ir.get(op, "punctuation") == Some(Punctuation::Newline)
    {
        p.item("punctuation <newline>");
    }
}

fn vector_in(p: &Parser, field: &str) -> Result<VectorType> {
    let vector = p.type_of(field).and_then(Type::as_vector).cloned();
    vector.ok_or_else(|| p.op_error(format_args!("needs a vector type for '{field}'")))
}

fn infer_shuffle(p: &mut Parser, _: Args) -> Result<()> {
    let mut vector = vector_in(p, "v1")?;
    let len = p
        .get("mask")
        .and_then(Attr::as_dense_array)
        .map_or(0, <[i64]>::len) as i64;
    vector.shape = std::iter::once(len)
        .chain(vector.shape.iter().copied().skip(1))
        .collect();
    p.add_types("vector", &[Type::new(TypeKind::Vector(vector))]);
    Ok(())
}

fn infer_outer_product(p: &mut Parser, _: Args) -> Result<()> {
    let mut vector = vector_in(p, "lhs")?;
    if let Some(rhs) = p
        .type_of("rhs")
        .and_then(Type::as_vector)
        .filter(|rhs| rhs.shape.len() == 1 && vector.shape.len() == 1)
    {
        vector.shape.push(rhs.shape[0]);
        vector.scalable |= rhs.scalable << 1;
    }
    p.add_types("result", &[Type::new(TypeKind::Vector(vector))]);
    Ok(())
}

/// A dictionary in which the iterator types may be strings.
fn parse_contraction_traits(p: &mut Parser, _: Args) -> Result<()> {
    let Attr::Dictionary(traits) = p.attr()? else {
        return Err(p.op_error("needs a dictionary of its traits"));
    };
    p.set_all(traits.to_vec());
    let case = |item: &Attr| {
        item.as_str()
            .and_then(|name| ITERATOR_TYPE.case_value(name))
            .map_or(item.clone(), |value| ITERATOR_TYPE.attr(value))
    };
    if let Some(types) = p.get("iterator_types").and_then(Attr::as_array) {
        p.set(
            "iterator_types",
            Attr::Array(types.iter().map(case).collect()),
        );
    }
    Ok(())
}

fn print_contraction_traits(p: &mut Printer, _: Args) {
    let names = p
        .take_list("iterator_types")
        .iter()
        .filter_map(IteratorType::from_attr)
        .map(|it| Attr::string(it.name()));
    let mut traits = vec![
        (
            "indexing_maps",
            Attr::Array(p.take_list("indexing_maps").into()),
        ),
        ("iterator_types", Attr::Array(names.collect())),
    ];
    traits.extend(p.take("kind").map(|kind| ("kind", kind.clone())));
    p.item(Dictionary(&traits));
}

fn parse_masked(p: &mut Parser, _: Args) -> Result<()> {
    p.read_wrapping_region(0)?;
    p.read_attr_dict(false)?;
    p.expect(":")?;
    p.read_type("mask")?;
    parse_results(p).map(drop)
}

fn print_masked(p: &mut Printer, _: Args) {
    p.region(0, Entry::Bare);
    p.attr_dict(false);
    p.token(":");
    p.types_of(p.group("mask"));
    print_results(p);
}

/// The map that a transfer has unless it says otherwise: the vector lies along the last dimensions.
fn default_permutation(base: Type, vector: Type) -> Option<Attr> {
    let lane_rank = base
        .element()
        .as_vector()
        .map_or(0, |element| element.shape.len());
    let rank = base.shape()?.len();
    let moved = vector.as_vector()?.shape.len().checked_sub(lane_rank)?;
    (moved <= rank).then(|| Attr::AffineMap(AffineMap::minor_identity(rank, moved).into()))
}

/// The fields whose types a transfer shows.
const READ: Args = &["base", "vector"];
const WRITE: Args = &["valueToStore", "base"];

fn base_and_vector(args: Args) -> [&'static str; 2] {
    if args[0] == "base" {
        [args[0], args[1]]
    } else {
        [args[1], args[0]]
    }
}

fn parse_transfer(p: &mut Parser, args: Args) -> Result<()> {
    p.read_attr_dict(false)?;
    p.expect(":")?;
    p.read_type(args[0])?;
    p.expect(",")?;
    p.read_type(args[1])?;
    let [base, vector] = base_and_vector(args).map(|field| p.type_of(field).unwrap_or(Type::NONE));
    let map = p
        .get("permutation_map")
        .cloned()
        .or_else(|| default_permutation(base, vector));
    let map = map.ok_or_else(|| {
        p.op_error(format_args!(
            "needs a permutation_map between '{base}' and '{vector}'"
        ))
    })?;
    if p.get("in_bounds").is_none() {
        let rank = map.as_affine_map().map_or(0, |map| map.results.len());
        p.set(
            "in_bounds",
            Attr::Array(vec![Attr::bool(false); rank].into()),
        );
    }
    p.set("permutation_map", map);
    if args[1] == "base" && !base.is_memref() {
        p.add_types("result", &[base]);
    }
    Ok(())
}

fn print_transfer(p: &mut Printer, args: Args) {
    let ir = p.ir;
    let op = p.op;
    let [base, vector] = base_and_vector(args).map(|field| ir.field_type(op, field));
    if ir.attr(op, "permutation_map") == default_permutation(base, vector).as_ref() {
        p.take("permutation_map");
    }
    if ir
        .attr(op, "in_bounds")
        .and_then(Attr::as_array)
        .is_some_and(|flags| !flags.contains(&Attr::bool(true)))
    {
        p.take("in_bounds");
    }
    p.attr_dict(false);
    p.item(format_args!(
        ": {}, {}",
        ir.field_type(op, args[0]),
        ir.field_type(op, args[1])
    ));
}
