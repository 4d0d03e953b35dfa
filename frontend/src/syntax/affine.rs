//! The irregular syntax of `affine`, where maps and their operands are written together.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::shared::*;
use super::values::{parse_memref_types, parse_stride};
use super::{Args, DialectSyntax, directive};
use crate::affine::{AffineExpr, AffineMap};
use crate::enums::{ATOMIC_RMW_KIND, AtomicRmwKind, FromAttr};
use crate::parse::{OperandScope, Parser};
use crate::print::{Entry, List, Printer, Quoted, Substituted};
use crate::{Attr, Diagnostic, Ir, Result, Type, TypeKind, Value};

pub(super) static SYNTAX: DialectSyntax = DialectSyntax {
    directives: &[
        directive(
            "Applied",
            |p, args| parse_applied(p, args[0], args[1]),
            |p, args| print_applied(p, args[0], args[1]),
        ),
        directive(
            "Subscripts",
            |p, _| parse_subscripts(p, "map", "indices").map(drop),
            |p, _| print_subscripts(p, "map", p.group("indices")),
        ),
        directive(
            "Basis",
            |p, args| parse_mixed(p, "()", args[0], args[1]),
            print_basis,
        ),
        directive("Unit", set_unit, |_, _| {}),
        directive("AffineFor", parse_for, print_for),
        directive("AffineParallel", parse_parallel, print_parallel),
        directive("AffineDma", parse_dma, print_dma),
    ],
    ..DialectSyntax::NONE
};

/// For an attribute that a keyword has just given.
fn set_unit(p: &mut Parser, args: Args) -> Result<()> {
    p.set(args[0], Attr::Unit);
    Ok(())
}

fn print_basis(p: &mut Printer, args: Args) {
    p.space();
    print_mixed(p, "()", args[0], args[1]);
}

/// How many dimensions and symbols a map or set has.
fn variables(attr: &Attr) -> Option<(usize, usize)> {
    match attr {
        Attr::AffineMap(map) => Some((map.dims as usize, map.symbols as usize)),
        Attr::IntegerSet(set) => Some((set.dims as usize, set.symbols as usize)),
        _ => None,
    }
}

/// `#map(%dims)[%symbols]`.
fn parse_applied(p: &mut Parser, name: &'static str, field: &str) -> Result<()> {
    let loc = p.loc();
    let attr = p.attr()?;
    let (dims, symbols) =
        variables(&attr).ok_or_else(|| Diagnostic::new(loc, "expected an affine map or set"))?;
    let given = (
        p.read_operands("()", field)?,
        if p.at("[") {
            p.read_operands("[]", field)?
        } else {
            0
        },
    );
    if given != (dims, symbols) {
        let message = format!(
            "this takes {dims} dimension(s) and {symbols} symbol(s), but is given {} and {}",
            given.0, given.1
        );
        return Err(Diagnostic::new(loc, message));
    }
    p.set(name, attr);
    Ok(())
}

fn print_applied(p: &mut Printer, name: &'static str, field: &str) {
    let attr = p.take(name).expect("the verifier has seen the map");
    let (dims, symbols) = p
        .group(field)
        .split_at(variables(attr).map_or(0, |counts| counts.0));
    p.item(attr);
    p.values_in("()", dims);
    if !symbols.is_empty() {
        p.glue();
        p.values_in("[]", symbols);
    }
}

/// Sets the map, and adds its operands to `field`. Gives how many.
fn set_map<'a>(
    p: &mut Parser<'a>,
    name: &'static str,
    field: &str,
    scope: OperandScope<'a>,
    results: Vec<AffineExpr>,
) -> usize {
    let (map, operands) = scope.into_map(results);
    p.set(name, Attr::AffineMap(map.into()));
    operands
        .map(|operand| p.add_operand(field, operand))
        .count()
}

fn take_map<'a>(p: &mut Printer<'a>, name: &'static str) -> &'a AffineMap {
    p.take(name)
        .and_then(Attr::as_affine_map)
        .expect("the verifier has seen the map")
}

/// Whether `mlir-opt` makes the same map and operands of the substituted text. It numbers the
/// operands as it first meets them, and can't read a second mention of an op with several results.
fn reads_back(ir: &Ir, map: &AffineMap, operands: &[Value]) -> bool {
    let mut mentions = Vec::new();
    for expr in &map.results {
        expr.for_each_input(map.dims, &mut |input| mentions.push(input));
    }
    let (dims, symbols): (IndexSet<u32>, IndexSet<u32>) =
        mentions.iter().partition(|&&input| input < map.dims);
    let mut groups = (mentions
        .iter()
        .filter_map(|&input| ir.defining_op(operands[input as usize])))
    .filter(|&op| ir.results(op).len() > 1);
    let mut seen = FxHashSet::default();
    dims.into_iter().chain(symbols).eq(0..operands.len() as u32)
        && operands.iter().collect::<FxHashSet<_>>().len() == operands.len()
        && groups.all(|op| seen.insert(op))
}

/// The text of each result of `map`, over the names of its `operands`.
fn substitute(p: &mut Printer, map: &AffineMap, operands: &[Value]) -> Vec<String> {
    if !reads_back(p.ir, map, &operands[..map.inputs()]) {
        p.fall_back_to_generic();
    }
    let mut dims: Vec<_> = operands[..map.inputs()]
        .iter()
        .map(|&value| p.value_name(value))
        .collect();
    let symbols: Vec<_> = dims
        .drain(map.dims as usize..)
        .map(|name| format!("symbol({name})"))
        .collect();
    map.results
        .iter()
        .map(|expr| {
            Substituted {
                expr,
                dims: &dims,
                symbols: &symbols,
            }
            .to_string()
        })
        .collect()
}

/// `[%i + 1, symbol(%n)]`.
fn parse_subscripts(p: &mut Parser, name: &'static str, field: &str) -> Result<usize> {
    let mut scope = OperandScope::default();
    let results = p.delimited("[]", |p| p.operand_expr(&mut scope))?;
    Ok(set_map(p, name, field, scope, results))
}

fn print_subscripts(p: &mut Printer, name: &'static str, operands: &[Value]) {
    let map = take_map(p, name);
    let subscripts = substitute(p, map, operands);
    p.raw(format_args!("[{}]", List(&subscripts)));
}

/// For each bound: the keyword before it, the one that combines several values, its map and its
/// operands.
const FOR_BOUNDS: [(&str, &str, &str, &str); 2] = [
    ("=", "max", "lowerBoundMap", "lowerBoundOperands"),
    ("to", "min", "upperBoundMap", "upperBoundOperands"),
];

fn parse_for(p: &mut Parser, _: Args) -> Result<()> {
    p.argument(Type::INDEX)
        .map(|variable| p.add_argument(variable))?;
    for (keyword, combiner, name, field) in FOR_BOUNDS {
        p.expect(keyword)?;
        let combined = p.eat(combiner);
        let (symbols, only) = match p.peek() {
            b'%' => p.read_operand(field).map(|()| (1, AffineExpr::Symbol(0)))?,
            _ if p.at_integer() => (0, AffineExpr::Const(p.integer()?)),
            _ => {
                parse_applied(p, name, field)?;
                if !combined
                    && p.get(name)
                        .and_then(Attr::as_affine_map)
                        .is_some_and(|map| map.results.len() > 1)
                {
                    return Err(p.op_error(format_args!(
                        "needs '{combiner}' before a bound with several results"
                    )));
                }
                continue;
            }
        };
        p.set(
            name,
            Attr::AffineMap(
                AffineMap {
                    dims: 0,
                    symbols,
                    results: vec![only],
                }
                .into(),
            ),
        );
    }
    let step = if p.eat("step") { p.integer()? } else { 1 };
    p.set("step", Attr::int(step, Type::INDEX));
    let (carried, types) = parse_carried(p, "iter_args", "inits")?;
    add_assigned(p, "inits", carried, &types)?;
    p.read_region(0)
}

fn print_for(p: &mut Printer, _: Args) {
    p.value(body_arguments(p)[0]);
    for (keyword, combiner, name, field) in FOR_BOUNDS {
        p.token(keyword);
        let map = take_map(p, name);
        match (map.dims, map.symbols, &map.results[..]) {
            (0, 0, [AffineExpr::Const(value)]) => p.item(value),
            (0, 1, [AffineExpr::Symbol(_)]) => p.values(p.group(field)),
            (_, _, [_]) => print_applied(p, name, field),
            _ => {
                p.token(combiner);
                print_applied(p, name, field);
            }
        }
    }
    if let Some(step) = p
        .take("step")
        .and_then(Attr::as_int)
        .filter(|&step| step != 1)
    {
        p.item(format_args!("step {step}"));
    }
    print_carried(p, "iter_args", "inits");
    p.region(0, Entry::Bare);
}

/// Like [`FOR_BOUNDS`], with the groups in place of the operands.
const PARALLEL_BOUNDS: [(&str, &str, &str, &str); 2] = [
    ("=", "max", "lowerBoundsMap", "lowerBoundsGroups"),
    ("to", "min", "upperBoundsMap", "upperBoundsGroups"),
];

fn parse_parallel(p: &mut Parser, _: Args) -> Result<()> {
    let rank = parse_induction_variables(p)?;
    for (keyword, combiner, map_name, groups_name) in PARALLEL_BOUNDS {
        p.expect(keyword)?;
        let mut scope = OperandScope::default();
        let groups = p.delimited("()", |p| {
            if p.eat(combiner) {
                return p.delimited("()", |p| p.operand_expr(&mut scope));
            }
            Ok(vec![p.operand_expr(&mut scope)?])
        })?;
        let shape = Some([Some(groups.len() as i64)].into_iter().collect());
        let ty = Type::new(TypeKind::Tensor {
            shape,
            element: Type::I32,
            encoding: None,
        });
        p.set(
            groups_name,
            Attr::dense(ty, groups.iter().map(|group| group.len() as u64).collect()),
        );
        set_map(p, map_name, "mapOperands", scope, groups.concat());
    }
    let steps = if p.eat("step") {
        p.delimited("()", |p| p.integer())?
    } else {
        vec![1; rank]
    };
    p.set(
        "steps",
        Attr::Array(
            steps
                .into_iter()
                .map(|step| Attr::int(step, Type::I64))
                .collect(),
        ),
    );
    let reductions = if p.eat("reduce") {
        p.delimited("()", |p| p.enum_value(&ATOMIC_RMW_KIND))?
    } else {
        Vec::new()
    };
    p.set("reductions", Attr::Array(reductions.into()));
    parse_results(p)?;
    p.read_region(0)
}

fn print_parallel(p: &mut Printer, _: Args) {
    p.space();
    p.values_in("()", body_arguments(p));
    let mut operands = p.group("mapOperands");
    for (keyword, combiner, map_name, groups_name) in PARALLEL_BOUNDS {
        let map = take_map(p, map_name);
        let mut bounds = substitute(p, map, operands).into_iter();
        operands = &operands[map.inputs()..];
        let groups: Vec<_> = (p
            .take(groups_name)
            .into_iter()
            .flat_map(Attr::dense_elements))
        .map(|size| bounds.by_ref().take(size as usize).collect::<Vec<_>>())
        .map(|group| {
            if group.len() == 1 {
                group.concat()
            } else {
                format!("{combiner}({})", List(&group))
            }
        })
        .collect();
        p.item(format_args!("{keyword} ({})", List(&groups)));
    }
    let steps = p.take_list("steps").iter().filter_map(Attr::as_int);
    if steps.clone().any(|step| step != 1) {
        p.item(format_args!("step ({})", List(steps)));
    }
    if let reductions @ [_, ..] = p.take_list("reductions") {
        let names = reductions
            .iter()
            .filter_map(AtomicRmwKind::from_attr)
            .map(|kind| Quoted(kind.name()));
        p.item(format_args!("reduce ({})", List(names)));
    }
    print_results(p);
    p.region(0, Entry::Bare);
}

/// A memref with subscripts for each of the maps that are named, then the count and the stride.
fn parse_dma(p: &mut Parser, _: Args) -> Result<()> {
    let mut index_counts = Vec::new();
    for name in crate::dialects::affine::dma_maps(p.op_kind()) {
        p.read_operand("operands")?;
        index_counts.push(parse_subscripts(p, name, "operands")?);
        p.expect(",")?;
    }
    p.read_operand("operands")?;
    let trailing = 1 + parse_stride(p)?;
    *index_counts.last_mut().expect("there is a tag") += trailing;
    parse_memref_types(p, &index_counts)
}

fn print_dma(p: &mut Printer, _: Args) {
    let mut operands = p.group("operands");
    let mut memrefs = Vec::new();
    for name in crate::dialects::affine::dma_maps(p.ir.kind(p.op)) {
        memrefs.push(operands[0]);
        p.value(operands[0]);
        print_subscripts(p, name, &operands[1..]);
        operands = &operands[1 + take_map(p, name).inputs()..];
        p.token(",");
    }
    p.values(operands);
    p.token(":");
    p.types_of(&memrefs);
}
