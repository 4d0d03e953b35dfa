//! The irregular syntax of `gpu`.

use super::functions::{
    dictionary_at, parse_body, parse_parameters, parse_signature, print_body, print_signature,
};
use super::shared::{parse_assignments, print_assignments};
use super::{Args, DialectSyntax, directive};
use crate::dialects::gpu::{
    Func, KERNEL, LOOP_DIM_MAP, Launch, MatrixType, WORKGROUP_ATTRIBUTIONS,
};
use crate::parse::{Argument, Parser};
use crate::print::{Entry, Printer};
use crate::{Attr, Diagnostic, Result, Type, Value};

pub(super) static SYNTAX: DialectSyntax = DialectSyntax {
    prefixes: &["gpu"],
    directives: &[
        directive("Async", parse_async, print_async),
        directive("GpuFunction", parse_function, print_function),
        directive("Launch", parse_launch, print_launch),
        directive("OlderPrintf", parse_older_printf, |_, _| {}),
        directive("UnlessIndex", parse_unless_index, print_unless_index),
        directive("TypedOperands", parse_typed_operands, |p, args| {
            p.typed_values(p.group(args[0]))
        }),
    ],
    records: &[&LOOP_DIM_MAP],
    carried: &[
        "gpu.kernel_metadata",
        "gpu.kernel_table",
        "gpu.lane",
        "gpu.mask",
        "gpu.memory_space",
        "gpu.object",
        "gpu.select_object",
        "gpu.sparse.dntensor_handle",
        "gpu.sparse.spgemmop_handle",
        "gpu.sparse.spmat_handle",
        "gpu.warp",
        "gpu.warpgroup",
    ],
    parse_type: |p, name| match name {
        "gpu.async.token" => Ok(Some(Type::ASYNC_TOKEN)),
        "gpu.mma_matrix" => Ok(Some(MatrixType::parse(p)?.into())),
        _ => Ok(None),
    },
    type_classes: &[("mma-matrix", |ty| ty.as_matrix().is_some())],
    ..DialectSyntax::NONE
};

fn parse_async(p: &mut Parser, _: Args) -> Result<()> {
    if p.eat("async") {
        if p.named_results() == 0 {
            return Err(p.op_error("needs to be named when marked 'async'"));
        }
        p.add_types("asyncToken", &[Type::ASYNC_TOKEN]);
    }
    if p.at("[") {
        p.read_operands("[]", "asyncDependencies").map(drop)
    } else {
        Ok(())
    }
}

fn print_async(p: &mut Printer, _: Args) {
    if p.ir
        .results(p.op)
        .next_back()
        .is_some_and(|last| p.ir.ty(last) == Type::ASYNC_TOKEN)
    {
        p.token("async");
    }
    if let dependencies @ [_, ..] = p.group("asyncDependencies") {
        p.space();
        p.values_in("[]", dependencies);
    }
}

fn parse_unless_index(p: &mut Parser, args: Args) -> Result<()> {
    let ty = if p.eat(":") { p.ty()? } else { Type::INDEX };
    p.add_types(args[0], &[ty]);
    Ok(())
}

fn print_unless_index(p: &mut Printer, args: Args) {
    let ty = p.ir.field_type(p.op, args[0]);
    if ty != Type::INDEX {
        p.item(format_args!(": {ty}"));
    }
}

fn parse_typed_operands(p: &mut Parser, args: Args) -> Result<()> {
    if p.at_operand() {
        p.separated(|p| p.read_typed_operand(args[0])).map(drop)
    } else {
        Ok(())
    }
}

const ATTRIBUTIONS: [(&str, &str); 2] = [
    ("workgroup", "workgroup_attrib_attrs"),
    ("private", "private_attrib_attrs"),
];

fn parse_attributions(p: &mut Parser) -> Result<()> {
    for (keyword, attrs_name) in ATTRIBUTIONS {
        let count = if p.eat(keyword) {
            parse_parameters(p, attrs_name)?.len()
        } else {
            0
        };
        if keyword == "workgroup" {
            p.set(WORKGROUP_ATTRIBUTIONS, Attr::int(count as i64, Type::I64));
        }
    }
    Ok(())
}

fn print_attributions(p: &mut Printer, workgroup_and_private: [&[Value]; 2]) {
    p.take(WORKGROUP_ATTRIBUTIONS);
    for ((keyword, attrs_name), values) in ATTRIBUTIONS.into_iter().zip(workgroup_and_private) {
        let attrs = p.take_list(attrs_name);
        if !values.is_empty() {
            p.token(keyword);
            p.delimited("()", values.iter().enumerate(), |p, (index, &value)| {
                p.typed_argument(value, " :", dictionary_at(attrs, index))
            });
        }
    }
}

fn parse_function(p: &mut Parser, _: Args) -> Result<()> {
    parse_signature(p)?;
    parse_attributions(p)?;
    if p.eat("kernel") {
        p.set(KERNEL, Attr::Unit);
    }
    parse_body(p)
}

fn print_function(p: &mut Printer, _: Args) {
    let function = Func(p.op);
    print_signature(p);
    print_attributions(
        p,
        [
            function.workgroup_attributions(p.ir),
            function.private_attributions(p.ir),
        ],
    );
    if p.take(KERNEL).is_some() {
        p.token("kernel");
    }
    print_body(p);
}

/// `(%x, %y, %z) in (%a = %size, ..)`: the ids and the sizes.
fn parse_level<'a>(p: &mut Parser<'a>, fields: [&str; 3]) -> Result<[Vec<Argument<'a>>; 2]> {
    let loc = p.loc();
    let ids = p.delimited("()", |p| p.argument(Type::INDEX))?;
    p.expect("in")?;
    let mut unread = fields.into_iter();
    let sizes = parse_assignments(p, || unread.next().unwrap_or(fields[0]))?;
    if ids.len() == 3 && sizes.len() == 3 {
        Ok([ids, sizes])
    } else {
        Err(Diagnostic::new(loc, "expected three ids and three sizes"))
    }
}

const SYMBOLS: [&str; 2] = ["module", "function"];

fn parse_launch(p: &mut Parser, _: Args) -> Result<()> {
    let clusters = p
        .eat("clusters")
        .then(|| parse_level(p, ["clusterSizeX", "clusterSizeY", "clusterSizeZ"]))
        .transpose()?;
    p.expect("blocks")?;
    let [block_ids, grid] = parse_level(p, ["gridSizeX", "gridSizeY", "gridSizeZ"])?;
    p.expect("threads")?;
    let [thread_ids, block] = parse_level(p, ["blockSizeX", "blockSizeY", "blockSizeZ"])?;
    let arguments = [block_ids, thread_ids, grid, block]
        .into_iter()
        .chain(clusters.into_iter().flatten());
    for argument in arguments.flatten() {
        p.add_argument(argument);
    }
    if p.eat("dynamic_shared_memory_size") {
        p.read_operand("dynamicSharedMemorySize")?;
    }
    for name in SYMBOLS {
        if p.eat(name) {
            p.within("()", |p| p.read_attr(name))?;
        }
    }
    parse_attributions(p)?;
    p.read_region(0)
}

fn print_launch(p: &mut Printer, _: Args) {
    let ir = p.ir;
    let launch = Launch(p.op);
    let levels = [
        ("clusters", "clusterSizeX", 4, 5),
        ("blocks", "gridSizeX", 0, 2),
        ("threads", "blockSizeX", 1, 3),
    ];
    for &(keyword, first_size, ids, sizes) in &levels[usize::from(!launch.has_clusters(ir))..] {
        p.token(keyword);
        p.values_in("()", &launch.triple(ir, ids));
        p.raw(" in ");
        print_assignments(
            p,
            &launch.triple(ir, sizes),
            &ir.operands(p.op)[ir.operand_range(p.op, first_size).start..],
        );
    }
    if let &[size] = p.group("dynamicSharedMemorySize") {
        p.token("dynamic_shared_memory_size");
        p.value(size);
    }
    for name in SYMBOLS {
        if let Some(symbol) = p.take(name) {
            p.item(format_args!("{name}({symbol})"));
        }
    }
    print_attributions(
        p,
        [
            launch.workgroup_attributions(ir),
            launch.private_attributions(ir),
        ],
    );
    p.region(0, Entry::Bare);
}

/// Older releases have no comma before the arguments.
fn parse_older_printf(p: &mut Parser, args: Args) -> Result<()> {
    if p.at_operand() && !p.at_results() {
        p.read_operands_and_types(args[0])?;
    }
    Ok(())
}
