//! The irregular syntax of `linalg` and `bufferization`.

use super::shared::*;
use super::{Args, DialectSyntax, directive};
use crate::dialects::linalg;
use crate::enums::{ElementwiseKind, FromAttr, LINALG_ITERATOR, LinalgIterator, TypeFn};
use crate::parse::Parser;
use crate::print::{Dictionary, Entry, List, Printer, ResultTypes};
use crate::{Attr, NewOp, OpKind, Result, Type};

pub(super) static SYNTAX: DialectSyntax = DialectSyntax {
    prefixes: &["linalg"],
    carried: &["linalg.unary_fn", "linalg.binary_fn", "linalg.ternary_fn"],
    directives: &[
        directive("Generic", parse_generic, print_generic),
        directive("Mapped", parse_mapped, print_mapped),
        directive("NamedOperands", parse_named, |p, _| {
            // MLIR keeps there what it has worked out from the row.
            p.take("linalg.memoized_indexing_maps");
            p.attr_dict(false);
            print_operands(p);
            print_result_types(p);
        }),
        directive("ImpliedResults", parse_rearranging, |p, _| {
            print_operands(p)
        }),
        directive(
            "IndexingMaps",
            |p, _| parse_setting(p, "indexing_maps"),
            print_maps,
        ),
        directive(
            "ElementwiseKind",
            |p, _| parse_setting(p, "kind"),
            |p, _| print_setting(p, "kind"),
        ),
        directive("RetainedResults", infer_retained, |_, _| {}),
    ],
    ..DialectSyntax::NONE
};

const OPERANDS: [(&str, &str); 2] = [("ins", "inputs"), ("outs", "outputs")];

/// `ins(%a : type) outs(%b : type)`, either of which may be missing.
fn parse_operands(p: &mut Parser) -> Result<()> {
    for (keyword, field) in OPERANDS {
        if p.eat(keyword) {
            parse_optional_operands(p, field)?;
        }
    }
    Ok(())
}

fn print_operands(p: &mut Printer) {
    for (keyword, field) in OPERANDS {
        if let operands @ [_, ..] = p.group(field) {
            p.token(keyword);
            print_optional_operands(p, operands);
        }
    }
}

fn print_result_types(p: &mut Printer) {
    let results = p.ir.result_types(p.op);
    if !results.is_empty() {
        p.item(format_args!("-> {}", ResultTypes(&results)));
    }
}

/// Gives the op a result for each output that is a tensor.
fn imply_results(p: &mut Parser) {
    let mut types = p.types_of("outputs");
    types.retain(|ty| ty.is_tensor());
    p.add_types("results", &types);
}

/// The types of the body's arguments.
fn elements(p: &Parser) -> Vec<Type> {
    let element = |ty: Type| ty.as_vector().map_or(ty.element(), |_| ty);
    let operands = OPERANDS.iter().flat_map(|(_, field)| p.types_of(field));
    operands.map(element).collect()
}

/// An optional `name = attribute`.
fn parse_setting(p: &mut Parser, name: &'static str) -> Result<()> {
    if p.eat(name) {
        p.expect("=")?;
        p.attr().map(|value| p.set(name, value))?;
    }
    Ok(())
}

fn print_setting(p: &mut Printer, name: &'static str) {
    if let Some(value) = p.take(name) {
        p.item(format_args!("{name} = {value}"));
    }
}

fn default_maps(kind: OpKind, operands: &[Type]) -> Attr {
    let shape = operands.last().and_then(|output| output.shape());
    linalg::default_maps(kind, operands.len(), shape.map_or(0, |shape| shape.len()))
}

fn print_maps(p: &mut Printer, _: Args) {
    let kind = p.ir.kind(p.op);
    let default = default_maps(kind, &p.ir.types(p.ir.operands(p.op)));
    if p.take("indexing_maps") != Some(&default) || kind == linalg::CONTRACT {
        print_setting(p, "indexing_maps");
    }
}

/// Gives a named op the body that its row describes.
fn add_body(p: &mut Parser) -> Result<()> {
    let definition = p.op_kind().def().definition;
    let body = definition.expect("the op is a named one").body;
    let cast = p.get("cast").and_then(TypeFn::from_attr);
    let kind = p.get("kind").and_then(ElementwiseKind::from_attr);
    let types = elements(p);
    let yielded = p.build_region(&types, |b, arguments| {
        let value = body.build(b, arguments, cast, kind)?;
        Some(b.statement(linalg::YIELD, &[value]))
    });
    match yielded {
        Some(_) => Ok(()),
        None => Err(p.op_error(format_args!(
            "is not defined for operands with elements of ({})",
            List(&types)
        ))),
    }
}

fn parse_named(p: &mut Parser, _: Args) -> Result<()> {
    p.read_attr_dict(false)?;
    parse_operands(p)?;
    p.read_attr_dict(false)?;
    parse_results(p)?;
    let kind = p.op_kind();
    let may_omit_maps = kind
        .signature()
        .attr("indexing_maps")
        .is_some_and(|it| !it.required);
    if may_omit_maps && p.get("indexing_maps").is_none() {
        let types = [p.types_of("inputs"), p.types_of("outputs")].concat();
        p.set("indexing_maps", default_maps(kind, &types));
    }
    add_body(p)
}

fn parse_rearranging(p: &mut Parser, _: Args) -> Result<()> {
    parse_operands(p)?;
    imply_results(p);
    add_body(p)
}

/// The traits come first, in a dictionary whose iterator types may be strings.
fn parse_generic(p: &mut Parser, _: Args) -> Result<()> {
    let Attr::Dictionary(traits) = p.attr()? else {
        return Err(p.op_error("needs a dictionary of its traits"));
    };
    p.set_all(traits.to_vec());
    if let Some(types) = p.get("iterator_types").and_then(Attr::as_array) {
        let case = |item: &Attr| {
            item.as_str()
                .and_then(|name| LINALG_ITERATOR.case_value(name))
                .map_or(item.clone(), |value| LINALG_ITERATOR.attr(value))
        };
        let types = Attr::Array(types.iter().map(case).collect());
        p.set("iterator_types", types);
    }
    parse_operands(p)?;
    if p.eat("attrs") {
        p.expect("=")?;
        p.read_attr_dict(false)?;
    }
    p.read_region(0)?;
    parse_results(p).map(drop)
}

fn print_generic(p: &mut Printer, _: Args) {
    let mut traits = Vec::new();
    for name in ["doc", "indexing_maps", "iterator_types", "library_call"] {
        let Some(mut value) = p.take(name).cloned() else {
            continue;
        };
        if name == "iterator_types" {
            let types = p.take_list(name).iter();
            let types = types.filter_map(LinalgIterator::from_attr);
            value = Attr::Array(types.map(|it| Attr::string(it.name())).collect());
        }
        traits.push((name, value));
    }
    p.item(Dictionary(&traits));
    print_operands(p);
    // One more is the sizes of the operand groups.
    if p.ir.attrs(p.op).len() > traits.len() + 1 {
        p.item("attrs =");
        p.attr_dict(false);
    }
    p.region(0, Entry::Labelled);
    print_result_types(p);
}

/// `linalg.map` and `linalg.reduce`. A body of one op may be written first, as `{ arith.addf }`.
fn parse_mapped(p: &mut Parser, _: Args) -> Result<()> {
    let is_reduction = p.op_kind() == linalg::REDUCE;
    let mut only_op = None;
    if p.eat("{") {
        let kind = p.op_name()?;
        let attrs = if p.at("{") { p.dictionary()? } else { vec![] };
        only_op = Some(NewOp::new(kind).attrs(&attrs));
        p.expect("}")?;
    }
    parse_operands(p)?;
    imply_results(p);
    if is_reduction {
        p.expect("dimensions")?;
        p.expect("=")?;
        p.read_attr("dimensions")?;
    }
    p.read_attr_dict(false)?;

    let Some(only_op) = only_op else {
        for argument in p.delimited("()", Parser::typed_argument)? {
            p.add_argument(argument);
        }
        return p.read_region(0);
    };
    let types = elements(p);
    let Some(&ty) = types.last() else {
        return Err(p.op_error("needs an output"));
    };
    p.build_region(&types, |b, arguments| {
        let (inputs, output) = arguments.split_at(arguments.len() - 1);
        let accumulator = if is_reduction { output } else { &[] };
        let value = b.value(only_op.operands(accumulator).operands(inputs).result(ty));
        b.statement(linalg::YIELD, &[value]);
    });
    Ok(())
}

fn print_mapped(p: &mut Printer, _: Args) {
    print_operands(p);
    if p.ir.kind(p.op) == linalg::REDUCE {
        p.item("dimensions =");
        p.attr("dimensions");
    }
    p.attr_dict(false);
    p.space();
    p.delimited("()", body_arguments(p), |p, &argument| {
        p.typed_argument(argument, ":", &[])
    });
    p.region(0, Entry::Bare);
}

fn infer_retained(p: &mut Parser, _: Args) -> Result<()> {
    let count = p.types_of("retained").len();
    p.add_types("updatedConditions", &vec![Type::I1; count]);
    Ok(())
}
