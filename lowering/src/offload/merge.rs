//! `merge-offloads`: keeps one of each set of equal offloads that came from tensors. The layers of a
//! model differ only in their weights, which are arguments, so each kernel is then compiled once.
//!
//! ```mlir
//! %1 = call @layers_offload(%x, %first) ...
//! %2 = call @layers_1_offload(%1, %second) ...
//! ```
//!
//! becomes
//!
//! ```mlir
//! %1 = call @layers_offload(%x, %first) ...
//! %2 = call @layers_offload(%1, %second) ...
//! ```
//!
//! Profiles and errors then name the line of the first. The offloads of a program's own loops are
//! left alone, since an application may launch them by their names.

use gangplank_frontend::dialects::{func, gangplank};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Op, PrintOptions, Result, print};
use rustc_hash::FxHashMap;

use crate::analysis::device_code::{HAD_TENSORS, is_offload};
use crate::transforms::symbol_dce;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "merge-offloads",
    "Keeps one of each set of equal offloads that came from tensors",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    let mut symbols = SymbolTable::default();
    let mut firsts: FxHashMap<(Option<Op>, String), Attr> = FxHashMap::default();
    let mut repeats = Vec::new();
    for function in ir.collect(module, |op| ir.attr(op, HAD_TENSORS).is_some()) {
        ir.remove_attr(function, HAD_TENSORS);
        for call in ir.collect(function, |op| ir.kind(op) == func::CALL) {
            let callee = symbols.resolve(ir, call, "callee");
            let Some(offload) = callee.filter(|&callee| is_offload(ir, callee)) else {
                continue;
            };
            let own = ir.attr(call, "callee").expect("it was resolved").clone();
            let key = (ir.parent_op(offload), text_without_names(ir, offload));
            let first = firsts.entry(key).or_insert(own.clone());
            if *first != own {
                ir.set_attr(call, "callee", first.clone());
                repeats.push(offload);
            }
        }
    }
    symbol_dce::erase_unused(ir, module, |_, symbol| repeats.contains(&symbol));
    Ok(())
}

/// The printer names values by their order, so equal offloads have equal texts.
fn text_without_names(ir: &mut Ir, offload: Op) -> String {
    let names = ["sym_name", gangplank::OFFLOAD].map(|name| {
        let value = ir.attr(offload, name).expect("an offload has both").clone();
        ir.set_attr(offload, name, Attr::string("offload"));
        (name, value)
    });
    let text = print(ir, offload, &PrintOptions::default());
    for (name, value) in names {
        ir.set_attr(offload, name, value);
    }
    text
}
