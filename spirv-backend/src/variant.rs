//! A kernel's module with its interface, as the runtime takes it.

use gangplank_abi::{Binding, Fault, Print, Variant};
use gangplank_frontend::dialects::gangplank;
use gangplank_frontend::dialects::spirv::{self, interface};
use gangplank_frontend::{Attr, Ir, Loc, Op, Result, Source};
use rustc_hash::FxHashSet;

/// Serializes a module that `convert-to-spirv` made. `source` gives faults their locations.
pub fn compile_variant(ir: &Ir, module: Op, source: &Source) -> Result<Variant> {
    let malformed = |name: &str| ir.op_error(module, format!("has a malformed `{name}`"));
    let words = |name| interface::words(ir, module, name).ok_or_else(|| malformed(name));
    let name = ir.symbol_name(module).unwrap_or("main");
    Ok(Variant {
        name: name
            .strip_prefix(interface::MODULE_PREFIX)
            .unwrap_or(name)
            .to_owned(),
        guard: ir
            .attr(module, gangplank::GUARD)
            .and_then(Attr::as_expr)
            .cloned(),
        block: ir
            .attr(module, interface::REQUIRED_BLOCK)
            .map(|sizes| block(sizes).ok_or_else(|| malformed(interface::REQUIRED_BLOCK)))
            .transpose()?,
        bindings: bindings(ir, module).ok_or_else(|| malformed(interface::BINDINGS))?,
        immediates: words(interface::IMMEDIATES)?,
        spilled: words(interface::SPILLED)?,
        faults: faults(ir, module, source).ok_or_else(|| malformed(interface::FAULTS))?,
        prints: prints(ir, module).ok_or_else(|| malformed(interface::PRINTS))?,
        locks: ir.attr(module, interface::LOCKS).is_some(),
        spirv: crate::serialize(ir, module)?,
    })
}

fn numbers(attr: &Attr) -> Option<Vec<u32>> {
    attr.as_dense_array()?
        .iter()
        .map(|&number| number.try_into().ok())
        .collect()
}

fn block(sizes: &Attr) -> Option<[u32; 3]> {
    numbers(sizes)?.try_into().ok()
}

fn bindings(ir: &Ir, module: Op) -> Option<Vec<Binding>> {
    let is_read_only =
        |&op: &Op| ir.kind(op) == spirv::GLOBALVARIABLE && ir.attr(op, "non_writable").is_some();
    let read_only: FxHashSet<i64> = ir
        .children(module)
        .filter(is_read_only)
        .filter_map(|op| ir.get(op, "binding"))
        .collect();
    let binding = |(arguments, number)| {
        Some(Binding {
            arguments: numbers(arguments)?,
            writable: !read_only.contains(&number),
        })
    };
    ir.attr(module, interface::BINDINGS)?
        .as_array()?
        .iter()
        .zip(0..)
        .map(binding)
        .collect()
}

fn faults(ir: &Ir, module: Op, source: &Source) -> Option<Vec<Fault>> {
    let Some(messages) = ir.attr(module, interface::FAULTS) else {
        return Some(Vec::new());
    };
    let messages = messages.as_array()?;
    let mut locs = vec![Loc::UNKNOWN; messages.len()];
    for op in ir.collect(module, |op| ir.attr(op, interface::FAULT).is_some()) {
        let number = usize::try_from(ir.get::<i64>(op, interface::FAULT)?).ok()?;
        *locs.get_mut(number.checked_sub(1)?)? = ir.loc(op);
    }
    let fault = |(message, loc): (&Attr, Loc)| {
        let Some(subject) = message.field("subject") else {
            return Some(Fault {
                message: message.as_str()?.to_owned(),
                location: source.describe(loc),
                subscript: None,
            });
        };
        let subscript = Some(message.field("word")?.as_int()?.try_into().ok()?);
        Some(Fault {
            subscript,
            ..gangplank::subscript_fault(subject, source)?
        })
    };
    messages.iter().zip(locs).map(fault).collect()
}

fn prints(ir: &Ir, module: Op) -> Option<Vec<Print>> {
    let print = |print: &Attr| {
        let arguments = print
            .field("types")?
            .as_array()?
            .iter()
            .map(|ty| ty.as_type()?.to_scalar(32));
        Some(Print {
            format: print.field("format")?.as_str()?.to_owned(),
            arguments: arguments.collect::<Option<_>>()?,
        })
    };
    ir.attr(module, interface::PRINTS)
        .map_or(Some(&[][..]), Attr::as_array)?
        .iter()
        .map(print)
        .collect()
}
