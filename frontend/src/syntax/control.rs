//! The irregular syntax of `scf` and `cf`.

use super::shared::*;
use super::{Args, DialectSyntax, directive};
use crate::attr::sign_extend;
use crate::parse::Parser;
use crate::print::{Entry, List, Printer, ResultTypes};
use crate::{Attr, Result, Type};

pub(super) static SYNTAX: DialectSyntax = DialectSyntax {
    directives: &[
        directive(
            "Results",
            |p, _| parse_results(p).map(drop),
            |p, _| print_results(p),
        ),
        directive("For", parse_for, print_for),
        directive("While", parse_while, print_while),
        directive("Parallel", parse_parallel, print_parallel),
        directive("Forall", parse_forall, print_forall),
        directive("SwitchRegions", parse_switch_regions, print_switch_regions),
        directive(
            "SwitchSuccessors",
            parse_switch_successors,
            print_switch_successors,
        ),
    ],
    ..DialectSyntax::NONE
};

/// The keyword before each of a loop's bounds, and its field.
const BOUNDS: [(&str, &str); 3] = [("=", "lowerBound"), ("to", "upperBound"), ("step", "step")];
const MIXED_BOUNDS: [(&str, &str, &str); 3] = [
    ("=", "dynamicLowerBound", "staticLowerBound"),
    ("to", "dynamicUpperBound", "staticUpperBound"),
    ("step", "dynamicStep", "staticStep"),
];

fn parse_for(p: &mut Parser, _: Args) -> Result<()> {
    let variable = p.argument(Type::INDEX)?;
    for (keyword, field) in BOUNDS {
        p.expect(keyword)?;
        p.read_operand(field)?;
    }
    let (carried, types) = parse_carried(p, "iter_args", "initArgs")?;
    let ty = if p.eat(":") { p.ty()? } else { Type::INDEX };
    p.add_types("lowerBound", &[ty]);
    p.add_argument(variable.with_type(ty));
    add_assigned(p, "initArgs", carried, &types)?;
    p.read_region(0)
}

fn print_for(p: &mut Printer, _: Args) {
    let variable = body_arguments(p)[0];
    p.value(variable);
    for (keyword, field) in BOUNDS {
        p.token(keyword);
        p.values(p.group(field));
    }
    print_carried(p, "iter_args", "initArgs");
    if p.ir.ty(variable) != Type::INDEX {
        p.item(format_args!(": {}", p.ir.ty(variable)));
    }
    p.region(0, Entry::Bare);
}

fn parse_while(p: &mut Parser, _: Args) -> Result<()> {
    let arguments = if p.at("(") {
        parse_assignments(p, || "inits")?
    } else {
        Vec::new()
    };
    let function = p
        .colon_type()?
        .as_function()
        .ok_or_else(|| p.op_error("needs a function type"))?;
    add_assigned(p, "inits", arguments, &function.inputs)?;
    p.add_types("results", &function.results);
    p.read_region(0)
}

fn print_while(p: &mut Printer, _: Args) {
    let ir = p.ir;
    let inits = p.group("inits");
    if !inits.is_empty() {
        p.space();
        print_assignments(p, body_arguments(p), inits);
    }
    let results: Vec<_> = ir.results(p.op).map(|result| ir.ty(result)).collect();
    p.item(format_args!(
        ": ({}) -> {}",
        List(&ir.types(inits)),
        ResultTypes(&results)
    ));
    p.region(0, Entry::Bare);
}

fn parse_parallel(p: &mut Parser, _: Args) -> Result<()> {
    parse_induction_variables(p)?;
    for (keyword, field) in BOUNDS {
        p.expect(keyword)?;
        p.read_operands("()", field)?;
    }
    if p.eat("init") {
        p.read_operands("()", "initVals")?;
    }
    parse_results(p).map(|types| p.add_types("initVals", &types))?;
    p.read_region(0)
}

fn print_parallel(p: &mut Printer, _: Args) {
    p.space();
    p.values_in("()", body_arguments(p));
    for (keyword, field) in BOUNDS {
        print_tuple(p, keyword, p.group(field));
    }
    if let initial @ [_, ..] = p.group("initVals") {
        print_tuple(p, "init", initial);
        p.item(format_args!("-> {}", ResultTypes(&p.ir.types(initial))));
    }
    p.region(0, Entry::Bare);
}

fn parse_forall(p: &mut Parser, _: Args) -> Result<()> {
    let rank = parse_induction_variables(p)?;
    if p.eat("in") {
        parse_mixed(p, "()", "dynamicUpperBound", "staticUpperBound")?;
        p.set("staticLowerBound", Attr::i64_array(vec![0; rank]));
        p.set("staticStep", Attr::i64_array(vec![1; rank]));
    } else {
        for (keyword, operands, constants) in MIXED_BOUNDS {
            p.expect(keyword)?;
            parse_mixed(p, "()", operands, constants)?;
        }
    }
    let (shared, types) = parse_carried(p, "shared_outs", "outputs")?;
    add_assigned(p, "outputs", shared, &types)?;
    p.read_region(0)
}

fn print_forall(p: &mut Printer, _: Args) {
    let lower = p.take_ints("staticLowerBound");
    let steps = p.take_ints("staticStep");
    p.space();
    p.values_in("()", &body_arguments(p)[..lower.len()]);
    let normalized = lower.iter().all(|&bound| bound == 0) && steps.iter().all(|&step| step == 1);
    for &(keyword, operands, constants) in if normalized {
        &MIXED_BOUNDS[1..2]
    } else {
        &MIXED_BOUNDS
    } {
        p.token(if normalized { "in" } else { keyword });
        p.space();
        print_mixed(p, "()", operands, constants);
    }
    print_carried(p, "shared_outs", "outputs");
    p.region(0, Entry::Bare);
}

fn parse_switch_regions(p: &mut Parser, _: Args) -> Result<()> {
    let mut cases = Vec::new();
    while p.eat("case") {
        cases.push(p.integer()?);
        p.read_region(1)?;
    }
    p.set("cases", Attr::i64_array(cases));
    p.expect("default")?;
    p.read_region(0)
}

fn print_switch_regions(p: &mut Printer, _: Args) {
    for (index, case) in p.take_ints("cases").iter().enumerate() {
        p.newline();
        p.item(format_args!("case {case}"));
        p.region(index + 1, Entry::Bare);
    }
    p.newline();
    p.token("default");
    p.region(0, Entry::Bare);
}

fn parse_switch_successors(p: &mut Parser, _: Args) -> Result<()> {
    let target = |p: &mut Parser, field| {
        p.expect(":")?;
        p.successor().map(|block| p.add_successor(block))?;
        parse_optional_operands(p, field)
    };
    let [flag, case_operands, case_values] = switch_fields(p.op_kind());
    let flag = p
        .type_of(flag)
        .filter(|ty| ty.is_int_or_index() && ty.bits().is_some_and(|bits| bits <= 64));
    let flag = flag.ok_or_else(|| p.op_error("needs an integer flag of at most 64 bits"))?;
    p.expect("[")?;
    p.expect("default")?;
    target(p, "defaultOperands")?;
    let mut values = Vec::new();
    let mut sizes = Vec::new();
    while p.eat(",") {
        values.push(p.scalar(flag)?);
        sizes.push(target(p, case_operands)? as i64);
    }
    if !values.is_empty() {
        p.set(
            case_values,
            Attr::Dense(Type::vector(values.len(), flag), values.into()),
        );
    }
    p.set("case_operand_segments", Attr::i32_array(sizes));
    p.expect("]")
}

/// `cf.switch` and `spirv.Switch` have their own names for the flag, the cases' operands and their
/// values.
fn switch_fields(kind: crate::OpKind) -> [&'static str; 3] {
    let signature = kind.signature();
    [
        signature.operands[0].name,
        signature.operands[2].name,
        signature.attrs[0].name,
    ]
}

fn print_switch_successors(p: &mut Printer, _: Args) {
    let ir = p.ir;
    let op = p.op;
    let [_, case_operands, case_values] = switch_fields(ir.kind(op));
    let width = ir.ty(ir.operand(op, 0)).bits().unwrap_or(64);
    let mut values = p
        .take(case_values)
        .into_iter()
        .flat_map(Attr::dense_elements);
    let mut sizes = p.take_ints("case_operand_segments").iter();
    let mut unprinted = p.group(case_operands);
    p.token("[");
    p.separated(
        ir.successors(op).iter().enumerate(),
        |p, (index, &block)| {
            p.newline();
            let operands = match (index > 0)
                .then(|| values.next().zip(sizes.next()))
                .flatten()
            {
                Some((value, &size)) => {
                    p.raw(format_args!(
                        "  {}:",
                        if width == 1 {
                            value as i64
                        } else {
                            sign_extend(value, width)
                        }
                    ));
                    unprinted.split_off(..size as usize).unwrap_or_default()
                }
                None => {
                    p.raw("  default:");
                    p.group("defaultOperands")
                }
            };
            p.successor(block);
            print_optional_operands(p, operands);
        },
    );
    p.newline();
    p.token("]");
}
