//! What `--check` changes in an object.
//!
//! In place of a bundle, the object holds its offloads as text, which the runtime's interpreter
//! runs under the checker. Its host code is still native, and [announces](announce_accesses) what
//! it reads and writes.

mod accesses;

use gangplank_abi::entry;
use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::{acc, func, gangplank};
use gangplank_frontend::print::print_with_source;
use gangplank_frontend::{Attr, Ir, Module, Op, PrintOptions, Result, Value, ValueDef};

pub use self::accesses::announce_accesses;
use crate::Outlined;

/// The flag, as it stands among an object's options.
pub const OPTION: &str = "--check";

pub fn is_among(options: &[String]) -> bool {
    options.iter().any(|option| option == OPTION)
}

/// Outlines the offloads, and keeps every access that the source makes.
pub fn outline(module: &mut Module) -> Result<Vec<Remark>> {
    let remarks = gangplank_driver::lower_for_checker(module)?;
    name_scalars(&mut module.ir, module.root);
    gangplank_driver::outline_for_checker(module)?;
    Ok(remarks)
}

/// Names the accesses that the passes have made, as they do for a reduction. The source's own have
/// their names already.
fn name_scalars(ir: &mut Ir, module: Op) {
    for op in ir.collect(module, |op| ir.attr(op, gangplank::ARRAY).is_none()) {
        if let Some(access) = Access::of_any(ir, op)
            && access.indices(ir).is_empty()
            && let Some(name) = name_of(ir, access.memref(ir))
        {
            let about = Attr::Dictionary([("name", name)].into());
            ir.set_attr(op, gangplank::ARRAY, about);
        }
    }
}

fn name_of(ir: &Ir, memref: Value) -> Option<Attr> {
    match ir.def(memref) {
        ValueDef::Result(op, _) => ir
            .attr(op, "name")
            .filter(|it| it.as_str().is_some())
            .cloned(),
        ValueDef::Argument(block, number) => {
            let region = ir.block_owner(block)?;
            if ir.kind(region) != acc::COMPUTE_REGION {
                return None;
            }
            name_of(ir, *ir.operands(region).get(number as usize)?)
        }
    }
}

/// Has the launchers in `module` call the checker where they would call a device.
pub fn divert_launchers(ir: &mut Ir, module: Op) {
    let diversions = [
        (entry::BEGIN.symbol, entry::CHECK_BEGIN.symbol),
        (entry::LAUNCH.symbol, entry::CHECK_LAUNCH.symbol),
    ];
    for op in ir.collect(module, |op| matches!(ir.kind(op), func::CALL | func::FUNC)) {
        for (usual, checked) in diversions {
            if crate::fir::callee(ir, op) == Some(usual) {
                ir.set_attr(op, "callee", Attr::symbol(&[checked]));
            } else if ir.symbol_name(op) == Some(usual) {
                ir.set_attr(op, "sym_name", Attr::string(checked));
            }
        }
    }
}

/// What stands for the bundle: the offloads, with the place of each op in the Fortran text.
pub fn text_of(kernels: Outlined) -> String {
    let Module { mut ir, root } = kernels.module;
    let is_launcher = |&op: &Op| {
        let has_body = ir.regions(op).any(|region| ir.entry(region).is_some());
        ir.kind(op) == func::FUNC && has_body && ir.attr(op, gangplank::OFFLOAD).is_none()
    };
    let launchers: Vec<Op> = ir.children(root).filter(is_launcher).collect();
    for launcher in launchers {
        ir.erase(launcher);
    }
    let options = PrintOptions {
        generic: true,
        debug_info: true,
    };
    print_with_source(&ir, root, &options, &kernels.source)
}
