//! The irregular syntax of `acc`. Most of it is lists whose entries may each name a device type.

use super::shared::*;
use super::{Args, DialectSyntax, directive};
use crate::dialects::acc::DECLARED;
use crate::enums::{CombinedConstruct, DeviceType, FromAttr, GangArgType, PAR_DIM, ParDim};
use crate::parse::Parser;
use crate::print::{Entry, List, Printer};
use crate::{Attr, Result, Type, TypeKind, Value};

pub(super) static SYNTAX: DialectSyntax = DialectSyntax {
    prefixes: &["acc"],
    directives: &[
        directive("HostVariable", parse_host_variable, print_host_variable),
        directive(
            "DeviceVariable",
            |p, _| parse_variable(p, "accPtr", "accVar").map(drop),
            |p, _| print_variable(p, "accPtr", "accVar"),
        ),
        directive("ByDevice", parse_by_device, print_by_device),
        directive(
            "PerDevice",
            |p, args| parse_or_bare(p, args, parse_by_device),
            |p, args| print_or_bare(p, args, print_by_device),
        ),
        directive("Groups", parse_groups, print_groups),
        directive(
            "WaitGroups",
            |p, args| parse_or_bare(p, args, parse_waits),
            |p, args| print_or_bare(p, args, print_waits),
        ),
        directive("GangGroups", parse_gang_clause, |p, args| {
            print_or_bare(p, args, print_gangs)
        }),
        directive(
            "RoutineGang",
            |p, args| parse_or_bare(p, args, parse_gang_dims),
            |p, args| print_or_bare(p, args, print_gang_dims),
        ),
        directive(
            "Devices",
            |p, args| parse_or_bare(p, args, |p, _| Err(p.expected("'['"))),
            |p, args| print_or_bare(p, args, |_, _| {}),
        ),
        directive("OrKeyword", parse_or_keyword, |p, args| {
            print_optional_operands(p, p.group(args[0]))
        }),
        directive("Bind", parse_bind, print_bind),
        directive("Combined", parse_combined, print_combined),
        directive("LoopControl", parse_loop_control, print_loop_control),
        directive("ParDim", parse_par_dim, print_par_dim),
        directive("ComputeRegion", parse_compute_region, print_compute_region),
    ],
    records: &[&DECLARED],
    carried: &[
        "acc.construct",
        "acc.data_bounds_ty",
        "acc.declare_action",
        "acc.declare_token",
        "acc.par_level",
        "acc.recipe_kind",
        "acc.routine_info",
        "acc.specialized_routine",
        "acc.var_name",
    ],
    parse_attr: |p, name| {
        (name == "acc.par_dims")
            .then(|| parse_par_dims(p))
            .transpose()
    },
    ..DialectSyntax::NONE
};

fn parse_par_dims(p: &mut Parser) -> Result<Attr> {
    let dims = p.delimited("[]", |p| p.enum_value(&PAR_DIM))?;
    Ok(Attr::ParDims(
        dims.iter().filter_map(ParDim::from_attr).collect(),
    ))
}

/// What `varType` is unless it is given: what a pointer points to, or the type of anything else.
fn default_var_type(ty: Type) -> Type {
    if ty.is_memref() {
        ty.element()
    } else {
        crate::dialects::fir::pointee(ty).unwrap_or(ty)
    }
}

fn parse_variable(p: &mut Parser, pointer_keyword: &str, field: &str) -> Result<Type> {
    if !p.eat(field) {
        p.expect(pointer_keyword)?;
    }
    p.within("()", |p| p.read_typed_operand(field))
}

fn print_variable(p: &mut Printer, pointer_keyword: &str, field: &str) {
    let ty = p.ir.field_type(p.op, field);
    let is_pointer = default_var_type(ty) != ty
        || matches!(ty.kind(), TypeKind::Opaque(text) if text.starts_with("!llvm.ptr"));
    p.token(if is_pointer { pointer_keyword } else { field });
    print_optional_operands(p, p.group(field));
}

fn parse_host_variable(p: &mut Parser, _: Args) -> Result<()> {
    let ty = parse_variable(p, "varPtr", "var")?;
    let var_type = if p.eat("varType") {
        p.within("()", Parser::ty)?
    } else {
        default_var_type(ty)
    };
    p.set("varType", Attr::Type(var_type));
    Ok(())
}

fn print_host_variable(p: &mut Printer, _: Args) {
    print_variable(p, "varPtr", "var");
    let default = default_var_type(p.ir.field_type(p.op, "var"));
    if let Some(ty) = p
        .take("varType")
        .and_then(Attr::as_type)
        .filter(|&ty| ty != default)
    {
        p.item(format_args!("varType({ty})"));
    }
}

/// An optional `[#acc.device_type<..>]`.
fn parse_device(p: &mut Parser) -> Result<Attr> {
    if p.at("[") {
        p.within("[]", Parser::attr)
    } else {
        Ok(DeviceType::None.into())
    }
}

fn print_device(p: &mut Printer, device: &Attr) {
    if *device != DeviceType::None.into() {
        p.item(format_args!("[{device}]"));
    }
}

/// Entries that each end in an optional device type, which goes in the attribute `devices`.
fn parse_entries<T>(
    p: &mut Parser,
    devices: &'static str,
    mut entry: impl FnMut(&mut Parser) -> Result<T>,
) -> Result<Vec<T>> {
    let (entries, types): (_, Vec<_>) = p
        .separated(|p| Ok((entry(p)?, parse_device(p)?)))?
        .into_iter()
        .unzip();
    p.set_list(devices, types);
    Ok(entries)
}

fn print_entries(
    p: &mut Printer,
    devices: &'static str,
    mut entry: impl FnMut(&mut Printer, usize),
) {
    let devices = p.take_list(devices);
    p.separated(devices.iter().enumerate(), |p, (index, device)| {
        entry(p, index);
        print_device(p, device);
    });
}

/// A clause that may be its keyword alone, or `([devices that have only the keyword], entries)`.
/// The first of `args` holds the entries, and the last those devices.
fn parse_or_bare(
    p: &mut Parser,
    args: Args,
    entries: fn(&mut Parser, Args) -> Result<()>,
) -> Result<()> {
    let bare = args[args.len() - 1];
    if !p.at("(") {
        p.set_list(bare, vec![DeviceType::None]);
        return Ok(());
    }
    p.within("()", |p| {
        if p.at("[") {
            p.delimited("[]", Parser::attr)
                .map(|devices| p.set_list(bare, devices))?;
            if !p.eat(",") {
                return Ok(());
            }
        }
        entries(p, args)
    })
}

fn print_or_bare(p: &mut Printer, args: Args, entries: fn(&mut Printer, Args)) {
    let bare = p.take_list(args[args.len() - 1]);
    let has_entries = args.len() > 1 && !p.take_list(args[1]).is_empty();
    if !has_entries && (bare.is_empty() || *bare == [DeviceType::None.into()]) {
        return;
    }
    // But for a loop's gangs, MLIR's parser wants entries after the list of devices.
    if !has_entries && args.len() > 1 && args[0] != "gangOperands" {
        p.fall_back_to_generic();
    }
    p.token("(");
    if !bare.is_empty() {
        p.raw(format_args!(
            "[{}]{}",
            List(bare),
            if has_entries { "," } else { "" }
        ));
    }
    entries(p, args);
    p.token(")");
}

/// `%x : type [device], ..`, given the operands and their device types.
fn parse_by_device(p: &mut Parser, args: Args) -> Result<()> {
    parse_entries(p, args[1], |p| p.read_typed_operand(args[0])).map(drop)
}

fn print_by_device(p: &mut Printer, args: Args) {
    print_entries(p, args[1], |p, index| {
        p.typed_values(&p.group(args[0])[index..=index])
    });
}

/// `{%x : type, ..} [device], ..`, given the operands, device types and segments. `prefix` reads
/// what may come before an operand, and is told whether that is the first of its group.
fn parse_prefixed_groups(
    p: &mut Parser,
    args: Args,
    mut prefix: impl FnMut(&mut Parser, bool) -> Result<()>,
) -> Result<()> {
    let sizes = parse_entries(p, args[1], |p| {
        let mut first = true;
        let operand = |p: &mut Parser| {
            prefix(p, std::mem::take(&mut first)).and_then(|()| p.read_typed_operand(args[0]))
        };
        p.within("{}", |p| p.separated(operand))
            .map(|group| group.len() as i64)
    })?;
    p.set(args[2], Attr::i32_array(sizes));
    Ok(())
}

/// `prefix` is given the number of the group, and the operand's number in it and in the clause.
fn print_prefixed_groups(
    p: &mut Printer,
    args: Args,
    prefix: impl Fn(&mut Printer, usize, usize, usize),
) {
    let sizes = p.take_ints(args[2]);
    let mut operands = p.group(args[0]).iter().enumerate();
    print_entries(p, args[1], |p, group| {
        p.space();
        p.delimited(
            "{}",
            operands.by_ref().take(sizes[group] as usize).enumerate(),
            |p, (in_group, (in_clause, &value))| {
                prefix(p, group, in_group, in_clause);
                p.typed_values(&[value]);
            },
        );
    });
}

fn parse_groups(p: &mut Parser, args: Args) -> Result<()> {
    parse_prefixed_groups(p, args, |_, _| Ok(()))
}

fn print_groups(p: &mut Printer, args: Args) {
    print_prefixed_groups(p, args, |_, _, _, _| {});
}

/// As MLIR does beside entries, even if no device has the keyword alone.
fn ensure_list(p: &mut Parser, name: &'static str) {
    if p.get(name).is_none() {
        p.set(name, Attr::Array([].into()));
    }
}

fn parse_waits(p: &mut Parser, args: Args) -> Result<()> {
    let mut has_devnum = Vec::new();
    parse_prefixed_groups(p, args, |p, first| {
        let given = first && p.eat("devnum");
        has_devnum.extend(first.then_some(Attr::bool(given)));
        if given { p.expect(":") } else { Ok(()) }
    })?;
    p.set_list(args[3], has_devnum);
    ensure_list(p, args[4]);
    Ok(())
}

fn print_waits(p: &mut Printer, args: Args) {
    let has_devnum = p.take_list(args[3]);
    print_prefixed_groups(p, args, |p, group, in_group, _| {
        if in_group == 0 && has_devnum.get(group) == Some(&Attr::bool(true)) {
            p.raw("devnum:");
        }
    });
}

/// In the order of [`GangArgType`].
const GANG_ARGUMENTS: [&str; 3] = ["num", "dim", "static"];

/// With parentheses, MLIR gives the clause all its attributes, however empty.
fn parse_gang_clause(p: &mut Parser, args: Args) -> Result<()> {
    let has_parentheses = p.at("(");
    parse_or_bare(p, args, parse_gangs)?;
    if has_parentheses {
        for name in [args[1], args[3], args[4]] {
            ensure_list(p, name);
        }
        if p.get(args[2]).is_none() {
            p.set(args[2], Attr::i32_array(Vec::new()));
        }
    }
    Ok(())
}

fn parse_gangs(p: &mut Parser, args: Args) -> Result<()> {
    let mut kinds = Vec::new();
    parse_prefixed_groups(p, args, |p, _| {
        let kind = GANG_ARGUMENTS.iter().position(|keyword| p.eat(keyword));
        kinds.push(GangArgType::ALL[kind.ok_or_else(|| p.expected("'num', 'dim' or 'static'"))?]);
        p.expect("=")
    })?;
    p.set_list(args[3], kinds);
    Ok(())
}

fn print_gangs(p: &mut Printer, args: Args) {
    let kinds = p.take_list(args[3]);
    print_prefixed_groups(p, args, |p, _, _, index| {
        p.item(format_args!(
            "{}=",
            GANG_ARGUMENTS[GangArgType::from_attr(&kinds[index]).map_or(0, |kind| kind as usize)]
        ));
        p.glue();
    });
}

fn parse_gang_dims(p: &mut Parser, args: Args) -> Result<()> {
    let dims = parse_entries(p, args[1], |p| {
        p.expect("dim")
            .and_then(|()| p.expect(":"))
            .and_then(|()| p.attr())
    })?;
    p.set_list(args[0], dims);
    ensure_list(p, args[2]);
    Ok(())
}

fn print_gang_dims(p: &mut Printer, args: Args) {
    let dims = p.take_list(args[0]);
    print_entries(p, args[1], |p, index| {
        p.item(format_args!("dim: {}", dims[index]))
    });
}

/// Operands in parentheses, or else the unit attribute that says that the keyword stands alone.
fn parse_or_keyword(p: &mut Parser, args: Args) -> Result<()> {
    if parse_optional_operands(p, args[0])? == 0 {
        p.set(args[1], Attr::Unit);
    }
    Ok(())
}

/// Symbols and strings, each with a device type, in two pairs of attributes.
fn parse_bind(p: &mut Parser, args: Args) -> Result<()> {
    let mut lists: [Vec<Attr>; 4] = Default::default();
    for (name, device) in p.separated(|p| Ok((p.attr()?, parse_device(p)?)))? {
        let pair = if name.as_symbol().is_some() { 0 } else { 2 };
        lists[pair].push(name);
        lists[pair + 1].push(device);
    }
    for (name, list) in args.iter().zip(lists) {
        p.set(name, Attr::Array(list.into()));
    }
    Ok(())
}

fn print_bind(p: &mut Printer, args: Args) {
    let entries: Vec<_> = args
        .chunks(2)
        .flat_map(|pair| p.take_list(pair[0]).iter().zip(p.take_list(pair[1])))
        .collect();
    p.separated(entries, |p, (name, device)| {
        p.item(name);
        print_device(p, device);
    });
}

fn construct_keyword(construct: CombinedConstruct) -> &'static str {
    construct.name().trim_end_matches("_loop")
}

fn parse_combined(p: &mut Parser, args: Args) -> Result<()> {
    let construct = CombinedConstruct::ALL
        .iter()
        .find(|&&construct| p.eat(construct_keyword(construct)));
    construct
        .map(|&construct| p.set(args[0], construct))
        .ok_or_else(|| p.expected("'kernels', 'parallel' or 'serial'"))
}

fn print_combined(p: &mut Printer, args: Args) {
    p.item(p.ir.get(p.op, args[0]).map_or("", construct_keyword));
}

const CONTROL: [(&str, &str); 3] = [("=", "lowerbound"), ("to", "upperbound"), ("step", "step")];

fn parse_loop_control(p: &mut Parser, _: Args) -> Result<()> {
    if p.eat("control") {
        p.delimited("()", |p| {
            p.typed_argument().map(|variable| p.add_argument(variable))
        })?;
        for (keyword, field) in CONTROL {
            p.expect(keyword)?;
            p.within("()", |p| p.read_operands_and_types(field))?;
        }
    }
    p.read_region(0)
}

fn print_loop_control(p: &mut Printer, _: Args) {
    if let variables @ [_, ..] = body_arguments(p) {
        p.token("control");
        p.delimited("()", variables, |p, &variable| {
            p.typed_argument(variable, " :", &[])
        });
        for (keyword, field) in CONTROL {
            p.token(keyword);
            p.space();
            print_optional_operands(p, p.group(field));
        }
    }
    p.region(0, Entry::Bare);
}

/// Without `par_dim(..)`, the dimension is in the attribute dictionary.
fn parse_par_dim(p: &mut Parser, _: Args) -> Result<()> {
    if p.eat("par_dim") {
        p.within("()", |p| p.read_attr("par_dim"))
    } else {
        Ok(())
    }
}

fn print_par_dim(p: &mut Printer, _: Args) {
    if let Some(dim) = p.take("par_dim") {
        p.item(format_args!("par_dim({dim})"));
    }
}

fn parse_compute_region(p: &mut Parser, _: Args) -> Result<()> {
    if p.eat("launch") {
        for width in parse_assignments(p, || "launchArgs")? {
            p.add_argument(width);
        }
    }
    let inputs = if p.eat("ins") {
        parse_assignments(p, || "inputArgs")?
    } else {
        Vec::new()
    };
    let types = if p.eat(":") {
        p.result_types()?
    } else {
        Vec::new()
    };
    add_assigned(p, "inputArgs", inputs, &types)?;
    parse_results(p)?;
    p.read_filled_region(0)?;
    if p.at("<") {
        p.within("<>", |p| p.read_attr_dict(false))
    } else {
        Ok(())
    }
}

fn print_compute_region(p: &mut Printer, _: Args) {
    let (widths, inputs): (&[Value], _) = (p.group("launchArgs"), p.group("inputArgs"));
    if !widths.is_empty() {
        p.token("launch");
        print_assignments(p, body_arguments(p), widths);
    }
    if !inputs.is_empty() {
        p.token("ins");
        print_assignments(p, &body_arguments(p)[widths.len()..], inputs);
        p.item(format_args!(": ({})", List(&p.ir.types(inputs))));
    }
    print_results(p);
    p.region(0, Entry::Bare);
}
