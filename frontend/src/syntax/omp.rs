//! The irregular syntax of `omp`.

use super::shared::*;
use super::{Args, DialectSyntax, directive};
use crate::dialects::omp::{self, BlockArgumentClause, BlockArguments, DECLARE_TARGET, FLAGS};
use crate::enums::FromAttr;
use crate::enums::omp::{
    ENUMS, FLAG_SETS, MAP_FLAGS, MapFlags, REDUCTION_MODIFIER, ReductionModifier,
    SCHEDULE_MODIFIER, ScheduleModifier, TASK_DEPEND, TaskDepend,
};
use crate::parse::Parser;
use crate::print::{Entry, List, Printer};
use crate::{Attr, Diagnostic, Result, Type};

pub(super) static SYNTAX: DialectSyntax = DialectSyntax {
    prefixes: &["omp"],
    directives: &[
        directive("Allocators", parse_allocators, print_allocators),
        directive("Arrows", parse_arrows, print_arrows),
        directive("Copiers", parse_copiers, print_copiers),
        directive("Dependences", parse_dependences, print_dependences),
        directive("Linear", parse_linear, print_linear),
        directive(
            "Items",
            |p, args| {
                p.separated(Parser::attr)
                    .map(|items| p.set_list(args[0], items))
            },
            print_items,
        ),
        directive("Hint", parse_hint, print_hint),
        directive("MapType", parse_map_type, print_map_type),
        directive(
            "ScheduleModifiers",
            parse_schedule_modifiers,
            print_schedule_modifiers,
        ),
        directive("ClauseRegion", parse_clause_region, print_clause_region),
        directive("LoopNest", parse_loop_nest, print_loop_nest),
        directive("CanonicalLoop", parse_canonical_loop, print_canonical_loop),
    ],
    enum_lists: &[ENUMS, FLAG_SETS],
    records: &[&DECLARE_TARGET, &FLAGS],
    carried: &[
        "omp.atomic_control",
        "omp.cli",
        "omp.map_bounds_ty",
        "omp.version",
    ],
    ..DialectSyntax::NONE
};

/// `%allocator : type -> %variable : type, ..`.
fn parse_allocators(p: &mut Parser, args: Args) -> Result<()> {
    p.separated(|p| {
        p.read_typed_operand(args[0])
            .and_then(|_| p.expect("->"))
            .and_then(|()| p.read_typed_operand(args[1]))
    })
    .map(drop)
}

fn print_allocators(p: &mut Printer, args: Args) {
    p.separated(
        p.group(args[0]).iter().zip(p.group(args[1])),
        |p, (&allocator, &variable)| {
            p.typed_values(&[allocator]);
            p.token("->");
            p.typed_values(&[variable]);
        },
    );
}

/// A list of entries that each have an operand and an item of an array attribute.
fn print_with_items(
    p: &mut Printer,
    args: Args,
    print: impl Fn(&mut Printer, &[crate::Value], &Attr),
) {
    let entries = p.group(args[0]).chunks(1).zip(p.take_list(args[1]));
    p.separated(entries, |p, (operand, item)| print(p, operand, item));
}

/// `%x : type -> attribute, ..`.
fn parse_arrows(p: &mut Parser, args: Args) -> Result<()> {
    let items = p.separated(|p| {
        p.read_typed_operand(args[0])
            .and_then(|_| p.expect("->"))
            .and_then(|()| p.attr())
    })?;
    p.set_list(args[1], items);
    Ok(())
}

fn print_arrows(p: &mut Printer, args: Args) {
    print_with_items(p, args, |p, operand, item| {
        p.typed_values(operand);
        p.item(format_args!("-> {item}"));
    });
}

/// `%x -> @copy : type, ..`.
fn parse_copiers(p: &mut Parser, args: Args) -> Result<()> {
    let functions = p.separated(|p| {
        p.read_operand(args[0])?;
        p.expect("->")?;
        let function = p.attr()?;
        p.colon_type().map(|ty| p.add_types(args[0], &[ty]))?;
        Ok(function)
    })?;
    p.set_list(args[1], functions);
    Ok(())
}

fn print_copiers(p: &mut Printer, args: Args) {
    print_with_items(p, args, |p, operand, function| {
        p.values(operand);
        p.item(format_args!("-> {function} :"));
        p.types_of(operand);
    });
}

/// `kind -> %x : type, ..`.
fn parse_dependences(p: &mut Parser, args: Args) -> Result<()> {
    let kinds = p.separated(|p| {
        let kind = p.enum_value(&TASK_DEPEND)?;
        p.expect("->")?;
        p.read_typed_operand(args[0]).map(|_| kind)
    })?;
    p.set_list(args[1], kinds);
    Ok(())
}

fn print_dependences(p: &mut Printer, args: Args) {
    print_with_items(p, args, |p, operand, kind| {
        p.item(format_args!(
            "{} ->",
            TaskDepend::from_attr(kind).map_or("", TaskDepend::name)
        ));
        p.typed_values(operand);
    });
}

/// `%x = %step : type, ..`.
fn parse_linear(p: &mut Parser, args: Args) -> Result<()> {
    let entry = |p: &mut Parser| {
        p.read_operand(args[0])?;
        p.expect("=")?;
        p.read_operand(args[1])?;
        p.colon_type().map(|ty| p.add_types(args[0], &[ty]))
    };
    p.separated(entry).map(drop)
}

fn print_linear(p: &mut Printer, args: Args) {
    p.separated(
        p.group(args[0]).iter().zip(p.group(args[1])),
        |p, (&variable, &step)| {
            p.value(variable);
            p.token("=");
            p.value(step);
            p.item(format_args!(": {}", p.ir.ty(variable)));
        },
    );
}

fn print_items(p: &mut Printer, args: Args) {
    let items = p.take_list(args[0]);
    p.item(List(items));
}

/// Keywords with commas between them, each of which stands for some bits.
fn parse_bits(
    p: &mut Parser,
    keywords: impl Iterator<Item = (&'static str, u32)> + Clone,
) -> Result<u32> {
    let bits = p.separated(|p| {
        let loc = p.loc();
        let found = p.keyword()?;
        let unknown = || {
            Diagnostic::new(loc, format!("'{found}' is not valid here"))
                .with_suggestion(found, keywords.clone().map(|it| it.0))
        };
        keywords
            .clone()
            .find(|keyword| keyword.0 == found)
            .map(|keyword| keyword.1)
            .ok_or_else(unknown)
    })?;
    Ok(bits.into_iter().fold(0, |all, bits| all | bits))
}

/// Takes the first keyword that fits the bits that are left, until none are.
fn print_bits(p: &mut Printer, mut left: u32, keywords: impl Iterator<Item = (&'static str, u32)>) {
    let mut fits = |bits: u32| {
        (bits != 0 && left & bits == bits)
            .then(|| left &= !bits)
            .is_some()
    };
    let found: Vec<_> = keywords
        .filter(|keyword| fits(keyword.1))
        .map(|keyword| keyword.0)
        .collect();
    if found.is_empty() {
        p.token("none")
    } else {
        p.item(List(found))
    }
}

const HINTS: [(&str, u32); 5] = [
    ("none", 0),
    ("uncontended", 1),
    ("contended", 2),
    ("nonspeculative", 4),
    ("speculative", 8),
];

fn parse_hint(p: &mut Parser, args: Args) -> Result<()> {
    parse_bits(p, HINTS.into_iter()).map(|bits| p.set(args[0], Attr::int(bits.into(), Type::I64)))
}

fn print_hint(p: &mut Printer, args: Args) {
    print_bits(
        p,
        p.ir.get::<i64>(p.op, args[0]).unwrap_or(0) as u32,
        HINTS.into_iter(),
    );
}

/// The modifiers come first, and some flags are spelled otherwise than in the generic form.
fn map_keywords() -> impl Iterator<Item = (&'static str, u32)> + Clone {
    let leading = [
        ("always", MapFlags::ALWAYS),
        ("implicit", MapFlags::IMPLICIT),
        ("ompx_hold", MapFlags::OMPX_HOLD),
        ("close", MapFlags::CLOSE),
        ("present", MapFlags::PRESENT),
        ("tofrom", MapFlags::TO | MapFlags::FROM),
        ("delete", MapFlags::DELETE),
        ("private", MapFlags::PRIVATE),
        ("exit_release_or_enter_alloc", MapFlags::empty()),
    ];
    leading
        .into_iter()
        .map(|(keyword, flags)| (keyword, flags.bits()))
        .chain(MAP_FLAGS.cases.iter().copied())
}

fn parse_map_type(p: &mut Parser, args: Args) -> Result<()> {
    parse_bits(p, map_keywords()).map(|bits| p.set(args[0], MAP_FLAGS.attr(bits)))
}

fn print_map_type(p: &mut Printer, args: Args) {
    print_bits(
        p,
        p.ir.get::<MapFlags>(p.op, args[0])
            .unwrap_or_default()
            .bits(),
        map_keywords(),
    );
}

fn parse_schedule_modifiers(p: &mut Parser, args: Args) -> Result<()> {
    if !p.eat(",") {
        return Ok(());
    }
    let modifier = if p.at("simd") {
        ScheduleModifier::None.into()
    } else {
        p.enum_value(&SCHEDULE_MODIFIER)?
    };
    p.set(args[0], modifier);
    if p.eat(",") || p.at("simd") {
        p.expect("simd")?;
        p.set(args[1], Attr::Unit);
    }
    Ok(())
}

fn print_schedule_modifiers(p: &mut Printer, args: Args) {
    if let Some(modifier) = p.ir.get::<ScheduleModifier>(p.op, args[0]) {
        p.raw(format_args!(", {}", modifier.name()));
    }
    if p.take(args[1]).is_some() {
        p.raw(", simd");
    }
}

fn has_private_maps(kind: crate::OpKind, clause: BlockArgumentClause) -> bool {
    kind == omp::TARGET && clause == BlockArgumentClause::Private
}

/// `byref @recipe %x -> %argument [map_idx=0], .. : types`, with as much of it as the clause has.
fn parse_clause(p: &mut Parser, clause: BlockArgumentClause) -> Result<()> {
    if clause == BlockArgumentClause::Reduction && p.eat("mod") {
        p.expect(":")?;
        p.enum_value(&REDUCTION_MODIFIER)
            .map(|modifier| p.set("reduction_mod", modifier))?;
        p.expect(",")?;
    }
    let mut by_reference = Vec::new();
    let mut symbols = Vec::new();
    let mut maps = Vec::new();
    let arguments = p.separated(|p| {
        by_reference.push(i64::from(clause.by_reference().is_some() && p.eat("byref")));
        symbols.extend(clause.symbols().map(|_| p.attr()).transpose()?);
        p.read_operand(clause.field())?;
        p.expect("->")?;
        let argument = p.argument(Type::NONE)?;
        let map_index = |p: &mut Parser| {
            p.expect("map_idx")
                .and_then(|()| p.expect("="))
                .and_then(|()| p.integer())
        };
        maps.push(if has_private_maps(p.op_kind(), clause) && p.at("[") {
            p.within("[]", map_index)?
        } else {
            -1
        });
        Ok(argument)
    })?;
    p.expect(":")?;
    p.separated(Parser::ty)
        .and_then(|types| add_assigned(p, clause.field(), arguments, &types))?;
    if let Some(name) = clause.symbols() {
        p.set_list(name, symbols);
    }
    if let Some(name) = clause.by_reference() {
        p.set(name, Attr::DenseArray(Type::I1, by_reference.into()));
    }
    if has_private_maps(p.op_kind(), clause) {
        p.set("private_maps", Attr::i64_array(maps));
    }
    Ok(())
}

fn print_clause(p: &mut Printer, clause: BlockArgumentClause) {
    let modifier = (clause == BlockArgumentClause::Reduction)
        .then(|| p.take("reduction_mod"))
        .flatten();
    if let Some(modifier) = modifier.and_then(ReductionModifier::from_attr) {
        p.item(format_args!("mod: {},", modifier.name()));
    }
    let by_reference = clause
        .by_reference()
        .map_or(&[][..], |name| p.take_ints(name));
    let symbols = clause.symbols().map_or(&[][..], |name| p.take_list(name));
    let maps = if has_private_maps(p.ir.kind(p.op), clause) {
        p.take_ints("private_maps")
    } else {
        &[]
    };
    p.separated(
        BlockArguments(p.op).pairs(p.ir, clause).enumerate(),
        |p, (index, (operand, argument))| {
            if by_reference.get(index) == Some(&1) {
                p.token("byref");
            }
            p.separated(symbols.get(index), Printer::item);
            p.value(operand);
            p.token("->");
            p.value(argument);
            if let Some(map) = maps.get(index).filter(|&&map| map != -1) {
                p.item(format_args!("[map_idx={map}]"));
            }
        },
    );
    p.token(":");
    p.types_of(p.group(clause.field()));
}

/// The clauses that define the region's arguments, and the region.
fn parse_clause_region(p: &mut Parser, _: Args) -> Result<()> {
    for clause in BlockArgumentClause::ALL {
        if clause.applies_to(p.op_kind()) && p.eat(clause.keyword()) {
            p.within("()", |p| parse_clause(p, clause))?;
            if clause == BlockArgumentClause::Private && p.eat("private_barrier") {
                p.set("private_needs_barrier", Attr::Unit);
            }
        }
    }
    p.read_region(0)
}

fn print_clause_region(p: &mut Printer, _: Args) {
    for clause in BlockArgumentClause::ALL {
        if !BlockArguments(p.op).operands(p.ir, clause).is_empty() {
            p.item(format_args!("{}(", clause.keyword()));
            print_clause(p, clause);
            p.token(")");
            if clause == BlockArgumentClause::Private && p.take("private_needs_barrier").is_some() {
                p.token("private_barrier");
            }
        }
    }
    p.region(0, Entry::Bare);
}

const BOUNDS: [(&str, &str); 3] = [
    ("=", "loop_lower_bounds"),
    ("to", "loop_upper_bounds"),
    ("step", "loop_steps"),
];

fn parse_loop_nest(p: &mut Parser, _: Args) -> Result<()> {
    let variables = p.delimited("()", |p| p.argument(Type::NONE))?;
    let ty = p.colon_type()?;
    for (keyword, field) in BOUNDS {
        if keyword == "step" && p.eat("inclusive") {
            p.set("loop_inclusive", Attr::Unit);
        }
        p.expect(keyword)?;
        if p.read_operands("()", field)? != variables.len() {
            return Err(p.op_error("needs as many bounds and steps as it has variables"));
        }
        p.add_types(field, &vec![ty; variables.len()]);
    }
    if p.eat("collapse") {
        p.within("()", |p| p.read_attr("collapse_num_loops"))?;
    }
    if p.eat("tiles") {
        p.delimited("()", |p| p.integer())
            .map(|sizes| p.set("tile_sizes", Attr::i64_array(sizes)))?;
    }
    for variable in variables {
        p.add_argument(variable.with_type(ty));
    }
    p.read_region(0)
}

fn print_loop_nest(p: &mut Printer, _: Args) {
    let variables = body_arguments(p);
    p.space();
    p.values_in("()", variables);
    p.item(format_args!(": {}", p.ir.ty(variables[0])));
    for (keyword, field) in BOUNDS {
        if keyword == "step" && p.take("loop_inclusive").is_some() {
            p.token("inclusive");
        }
        print_tuple(p, keyword, p.group(field));
    }
    if let Some(count) = p.take("collapse_num_loops").and_then(Attr::as_int) {
        p.item(format_args!("collapse({count})"));
    }
    if let sizes @ [_, ..] = p.take_ints("tile_sizes") {
        p.item(format_args!("tiles({})", List(sizes)));
    }
    p.region(0, Entry::Bare);
}

fn parse_canonical_loop(p: &mut Parser, _: Args) -> Result<()> {
    let variable = p.typed_argument()?;
    p.expect("in")?;
    p.expect("range")?;
    p.within("()", |p| p.read_operand("tripCount"))?;
    p.add_types("tripCount", &[variable.ty]);
    p.add_argument(variable);
    p.read_region(0)
}

fn print_canonical_loop(p: &mut Printer, _: Args) {
    p.typed_values(body_arguments(p));
    p.item("in range");
    p.values_in("()", p.group("tripCount"));
    p.region(0, Entry::Bare);
}
